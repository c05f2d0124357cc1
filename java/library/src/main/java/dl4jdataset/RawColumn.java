package dl4jdataset;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** A column that the rows of a request must have. */
public final class RawColumn implements Serializable {
    private static final long serialVersionUID = 1;

    /** What the cells of a column hold. */
    public enum Kind {
        /** The name of the row's sequence. */
        ID,
        /** A number, or a list of them. */
        NUMBER,
        /** One name. */
        CATEGORY,
        /** Several names, as a list or in one text. */
        TAGS,
        /** A date or a time. In the column that sorts steps it may also be a number. */
        TIME,
        /** A text, which becomes tokens. */
        TEXT,
        /** A file, a path, the bytes of a file, or a BufferedImage. */
        IMAGE,
        /** An INDArray, or Java arrays or lists. */
        ARRAY
    }

    private final String name;
    private final Kind kind;
    private final String[] values;

    RawColumn(SourceColumn column, Kind kind, List<String> values) {
        this.name = column.key.toString();
        this.kind = kind;
        this.values = values.toArray(new String[0]);
    }

    /** Its name, or its position if the training file had no names. */
    public String getName() {
        return name;
    }

    /** What its cells hold. */
    public Kind getKind() {
        return kind;
    }

    /** The categories or tags that training had. The list is empty for the other kinds. */
    public List<String> getValues() {
        return Collections.unmodifiableList(Arrays.asList(values));
    }

    @Override
    public String toString() {
        return name + ": " + kind;
    }
}
