package dl4jdataset;

/** A row that a recipe cannot use. The message names the row, the column and the problem. */
public final class RowException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    private final int row;
    private final String column;

    RowException(String message, int row, String column, Throwable cause) {
        super(message, cause);
        this.row = row;
        this.column = column;
    }

    /** The row's index among those of the call, from 0. */
    public int getRow() {
        return row;
    }

    /** The column's name as the recipe spells it, or null if the problem is with the whole row. */
    public String getColumn() {
        return column;
    }
}
