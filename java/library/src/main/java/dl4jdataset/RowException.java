package dl4jdataset;

/**
 * A row that a recipe cannot use. The message names the row, the column and the problem.
 *
 * <p>Java also refuses the following, although Python accepts it:
 *
 * <ul>
 *   <li>A map that lacks the key of a feature, or a map for columns that had no names of their own.
 *   <li>"1.234" after training with decimal commas, or "1,5" after training with points. Pass a Java number.
 *   <li>An infinite number, or one that the recipe's dtype cannot hold; in int64, one of 2^53 or more.
 *   <li>"31/01/2024" if training had another order of day and month, or none. Pass "2024-01-31".
 *   <li>The dates and times of java.sql, which depend on the machine's zone. Pass those of java.time.
 *   <li>As a category, a Double or Float with an exponent or very many digits. Pass text.
 *   <li>A name that Python reads by the kind of file: a word for a missing value with spaces around it, or a name with
 *       a doubtful apostrophe in front. Pass the bare name.
 *   <li>The name of an image outside the encoder's folder. Pass a File or a Path.
 *   <li>A text with half of a surrogate pair.
 *   <li>For windows, a row without its id or its time.
 * </ul>
 */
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
