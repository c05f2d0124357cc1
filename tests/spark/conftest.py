import sys

import pytest

from dl4j_dataset import spark
from tests.store.s3 import moto_server


@pytest.fixture(scope="package")
def patch():
    with pytest.MonkeyPatch.context() as patch:
        yield patch


@pytest.fixture(scope="package")
def s3(patch):
    with moto_server(patch) as client:
        yield client


@pytest.fixture(scope="package")
def session(patch, s3, tmp_path_factory):
    """Real Spark, with two executor processes. They find the S3 server through the environment."""
    sql = pytest.importorskip("pyspark.sql")
    patch.setenv("PYSPARK_PYTHON", sys.executable)
    patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
    scratch = tmp_path_factory.mktemp("spark")
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.ui.enabled": "false",
        "spark.master.rest.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": quick,
        "spark.executor.extraJavaOptions": quick,
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
        # A busy machine must not pass for a dead one.
        "spark.network.timeout": "600s",
        "spark.python.authenticate.socketTimeout": "300s",
        "spark.worker.timeout": "600",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "50",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.local.dir": str(scratch),
    }
    started = sql.SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    started.sparkContext.setLogLevel("OFF")
    spark.register(started)
    yield started
    context, gateway = type(started.sparkContext), started.sparkContext._gateway
    started.stop()
    gateway.shutdown()
    gateway.proc.stdin.close()  # which ends the driver's JVM
    gateway.proc.wait(60)
    # A worker may come back to this package, and PySpark would then call the JVM that has ended.
    context._gateway = context._jvm = None
