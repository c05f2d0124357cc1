<?xml version="1.0" encoding="UTF-8"?>
<!-- The real DL4J, as the judge of dl4j-dataset. Choose its release with -Ddl4j.version=1.0.0-beta7. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dl4jdataset</groupId>
  <artifactId>reference</artifactId>
  <version>1</version>

  <properties>
    <dl4j.version>1.0.0-M2.1</dl4j.version>
    <maven.compiler.release>11</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.nd4j</groupId>
      <artifactId>nd4j-native</artifactId>
      <version>${dl4j.version}</version>
    </dependency>
    <dependency>
      <groupId>org.nd4j</groupId>
      <artifactId>nd4j-native</artifactId>
      <version>${dl4j.version}</version>
      <classifier>${javacpp.platform}</classifier>
    </dependency>
  </dependencies>

  <build>
    <directory>${project.basedir}/target/${dl4j.version}</directory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <compileSourceRoots>
            <root>${project.basedir}/src/main/java</root>
            <root>${project.basedir}/library/src/main/java</root>
          </compileSourceRoots>
          <compilerArgs>
            <!-- The old releases' jars name missing files and annotations, and their Lombok crashes a current javac. -->
            <arg>-Xlint:all,-path,-classfile</arg>
            <arg>-Werror</arg>
            <arg>-proc:none</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.6.1</version>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>with-networks</id>
      <activation>
        <property><name>!nd4j.only</name></property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>org.deeplearning4j</groupId>
          <artifactId>deeplearning4j-core</artifactId>
          <version>${dl4j.version}</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>with-text</id>
      <activation>
        <property><name>dl4j.version</name><value>1.0.0-M2.1</value></property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>org.deeplearning4j</groupId>
          <artifactId>deeplearning4j-nlp</artifactId>
          <version>${dl4j.version}</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
