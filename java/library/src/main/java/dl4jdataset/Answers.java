package dl4jdataset;

import java.io.Serializable;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.RandomAccess;

/** The answer for each example, in order. It is a list of maps, whose {@link #get} has typed getters. */
public final class Answers extends AbstractList<Map<String, Object>> implements RandomAccess, Serializable {
    private static final long serialVersionUID = 1;

    private final Answer[] answers;

    Answers(int count) {
        answers = new Answer[count];
        Arrays.setAll(answers, example -> new Answer());
    }

    @Override
    public Answer get(int example) {
        return answers[example];
    }

    @Override
    public int size() {
        return answers.length;
    }

    /** The same answers under their own type, for a loop or a stream. */
    public List<Answer> each() {
        return Collections.unmodifiableList(Arrays.asList(answers));
    }
}
