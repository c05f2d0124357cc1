"""Real DataVec and DL4J judge what convert writes."""

import json
import os
import re
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from tokenizers import Tokenizer, models

import dl4j_dataset as dl
import real_dl4j
from dl4j_dataset import sequences
from dl4j_dataset._cli import main
from dl4j_dataset.encoders import Classes, Number
from tests.formats.cases import CASES
from tests.formats.converting import command, saved
from tests.text.data import PIECES, vocabulary_file

pytestmark = pytest.mark.java
FLOWERS = Path(__file__).parents[2] / "samples" / "flowers.csv"
SIZE = 4


def table(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def datavec(jobs):
    lines = "".join("\t".join(map(str, job)) + "\n" for job in jobs)
    done = subprocess.run(real_dl4j.command("convert.DataVec"), input=lines, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def assert_same_batches(ours, theirs):
    """DataVec leaves out a mask of ones batch by batch, and we only if every batch has one."""
    assert sorted(os.listdir(ours)) == sorted(os.listdir(theirs))
    for name in os.listdir(ours):
        one, other = dl.load(Path(ours, name)), dl.load(Path(theirs, name))
        assert dl.DataSet(one.features, one.labels) == dl.DataSet(other.features, other.labels), (ours, name)
        for mask, expected in ((one.features_mask, other.features_mask), (one.labels_mask, other.labels_mask)):
            assert np.array_equal(mask, expected) or (expected is None and mask.all()), (ours, name)


def test_rows_and_sequences_have_the_arrays_of_datavec():
    random = np.random.default_rng(0)

    def numbers(rows, columns):
        return (random.normal(size=(rows, columns)) * 10.0 ** random.integers(-30, 6, (rows, columns))).tolist()

    def ids(rows):
        return random.integers(0, 3, (rows, 1)).tolist()

    rows = [[*x[:2], *y, x[2]] for x, y in zip(numbers(203, 3), ids(203), strict=True)]
    saved("a,b,y,c\n" + table(rows), "named.csv")
    saved(table(rows).replace("\n", "\r\n"), "bare.csv")
    lengths, others = random.integers(1, 7, (2, 13))
    for index, (length, other) in enumerate(zip(lengths, others, strict=True)):
        outputs = {"one": ids(1), "steps": ids(length), "numbers": numbers(other, 2), "equal": ids(3)}
        for name, labels in outputs.items():
            saved(table(numbers(3 if name == "equal" else length, 2)), f"{name}/features/{index}.csv")
            saved(table(labels), f"{name}/labels/{index}.csv")
        saved(table([*x, *y] for x, y in zip(numbers(length, 2), ids(length), strict=True)), f"inside/{index}.csv")
    cases = [  # DataVec's job, and our flags
        ("rows", "named.csv", [3, 1, 2, 2], "--label y"),
        ("rows", "bare.csv", [5, 0, 2, 2], "--label 2 --classes 5"),
        ("rows", "bare.csv", [-1, 0, 1, 2], "--label 1-2 --regression"),
        ("paired", "one", [3, "ALIGN_END"], "--classes 3"),
        ("paired", "one", [3, "ALIGN_START"], "--classes 3 --align-labels start"),
        ("paired", "steps", [3, "ALIGN_END"], ""),
        ("paired", "numbers", [-1, "ALIGN_END"], "--regression"),
        ("paired", "numbers", [-1, "ALIGN_START"], "--regression --align-labels start"),
        ("paired", "equal", [3, "EQUAL_LENGTH"], ""),
        ("inside", "inside", [3, 2], "--label -1 --labels-per step"),
    ]
    jobs = []
    for index, (kind, source, words, flags) in enumerate(cases):
        command(f"{source} ours{index} --batch-size {SIZE} {flags}")
        jobs.append([kind, Path(source).resolve(), f"theirs{index}", SIZE, *words])

    steps = [Path(f"inside/{index}.csv").read_text().splitlines() for index in range(len(lengths))]
    long = [f"{index},{time},{row}\n" for index, rows in enumerate(steps) for time, row in enumerate(rows)]
    saved("id,t,a,b,y\n" + "".join(sorted(long, key=lambda row: int(row.split(",")[1]))), "long.csv")
    command(f"long.csv long --id id --time t --label y --labels-per step --batch-size {SIZE}")

    written = {"many to one": [6, "ALIGN_END"], "many to many": [-1, "ALIGN_END"], "one to many": [-1, "ALIGN_END"]}
    for case, words in written.items():
        dl.convert(CASES[case], case, to="sequence-csv")
        dl.save_batches(map(sequences.trim, CASES[case].batches(SIZE)), f"{case} before")
        jobs.append(["paired", Path(case).resolve(), f"{case} after", SIZE, *words])
    datavec(jobs)

    for index in range(len(cases)):
        assert_same_batches(f"ours{index}", f"theirs{index}")
    assert_same_batches("long", f"theirs{len(cases) - 1}")
    for case in written:
        assert_same_batches(f"{case} before", f"{case} after")


@pytest.mark.parametrize("source", ["csv", "npz"])
@pytest.mark.trains
def test_a_real_network_learns_from_the_batches(source):
    cells = np.loadtxt(FLOWERS, str, delimiter=",", skiprows=1)
    np.savez("flowers.npz", x=cells[:, :4].astype(float), y=cells[:, 4])
    start = [str(FLOWERS), "--label", "species"] if source == "csv" else ["flowers.npz"]
    command([*start, "out", "--batch-size", "32", "--shuffle", "--seed", "1", "--split", "0.8"])
    assert float(real_dl4j.run("example.TrainClassifier", "out/train", "out/test").split()[-1]) > 0.9


# What the printed lines take for granted: a network and raw rows. `say` prints what the test expects.
PROGRAM = """
import java.util.*;
import org.deeplearning4j.nn.conf.*;
import org.deeplearning4j.nn.conf.graph.rnn.*;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.*;
import org.deeplearning4j.nn.conf.preprocessor.*;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.*;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

class Load {
    static List<Map<String, Object>> rows = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        for (int row = 0; row < 7; row++) {
            rows.add(new HashMap<>(Map.of("who", row < 4 ? "a" : "b", "v", row, "age", 30,
                    "t", "ab cd e f".substring(row), "reply", "z y x w v".substring(row),
                    "file", new File("photos/p/1.png"))));
            rows.get(row).putAll(Map.of("features", new int[3], "features_0", new int[2], "features_1", new int[2],
                    "x", new int[][] {{1, 2, 3}, {4, 5, row}}, "x_mask", new int[] {1, 1, row % 2}));
        }
        BLOCKS
    }

    static void say(Object... what) {
        System.out.println("said " + Arrays.deepToString(what));
    }

    static NeuralNetConfiguration.Builder start() {
        return new NeuralNetConfiguration.Builder().seed(1).activation(Activation.TANH);
    }

    static MultiLayerNetwork layers(boolean hasSteps, int inputs, int outputs) {
        MultiLayerNetwork network = new MultiLayerNetwork((hasSteps
                ? start().list(new GravesLSTM.Builder().nOut(3).build(),
                        new RnnOutputLayer.Builder(LossFunction.MSE).activation(Activation.TANH).nOut(outputs).build())
                : start().list(new OutputLayer.Builder(LossFunction.MSE).nOut(outputs).build()))
                .setInputType(hasSteps ? InputType.recurrent(inputs) : InputType.feedForward(inputs)).build());
        network.init();
        return network;
    }

    static ComputationGraph graph(boolean hasSteps, int[] inputs, int[] outputs) {
        ComputationGraphConfiguration.GraphBuilder graph = start().graphBuilder().addInputs("first", "second");
        if (hasSteps) {
            graph.addLayer("lstm", new GravesLSTM.Builder().nOut(3).build(), "second")
                    .addVertex("last", new LastTimeStepVertex("second"), "lstm");
        }
        ComputationGraph network = new ComputationGraph(graph
                .addLayer("out", new OutputLayer.Builder(LossFunction.MSE).nOut(outputs[0]).build(),
                        "first", hasSteps ? "last" : "second")
                .setInputTypes(InputType.feedForward(inputs[0]),
                        hasSteps ? InputType.recurrent(inputs[1]) : InputType.feedForward(inputs[1]))
                .setOutputs("out").build());
        network.init();
        return network;
    }

    /** 0.9.1 has no EmbeddingSequenceLayer. Like that, this one throws on an id that it has no row for. */
    static EmbeddingLayer embedding(int ids) {
        return new EmbeddingLayer.Builder().nIn(ids).nOut(3).build();
    }

    static GravesLSTM lstm(int inputs) {
        return new GravesLSTM.Builder().nIn(inputs).nOut(3).build();
    }

    static RnnOutputLayer atEachStep(int outputs) {
        return new RnnOutputLayer.Builder(LossFunction.MSE).activation(Activation.TANH).nIn(3).nOut(outputs).build();
    }

    static MultiLayerNetwork reader(int ids, int outputs) {
        MultiLayerNetwork network = new MultiLayerNetwork(start().list(embedding(ids), lstm(3), atEachStep(outputs))
                .inputPreProcessor(0, new RnnToFeedForwardPreProcessor())
                .inputPreProcessor(1, new FeedForwardToRnnPreProcessor()).build());
        network.init();
        return network;
    }

    static ComputationGraph readers(boolean hasDecoder, int[] inputs, int[] outputs) {
        ComputationGraphConfiguration.GraphBuilder graph = start().graphBuilder().addInputs("text", "second")
                .addLayer("words", embedding(inputs[0]), new RnnToFeedForwardPreProcessor(), "text")
                .addLayer("lstm", lstm(3), new FeedForwardToRnnPreProcessor(), "words")
                .addVertex("last", new LastTimeStepVertex("text"), "lstm");
        if (hasDecoder) {
            graph.addVertex("thought", new DuplicateToTimeSeriesVertex("second"), "last")
                    .addLayer("earlier", embedding(inputs[1]), new RnnToFeedForwardPreProcessor(), "second")
                    .addLayer("before", lstm(3), new FeedForwardToRnnPreProcessor(), "earlier")
                    .addLayer("decoder", lstm(6), "before", "thought")
                    .addLayer("out", atEachStep(outputs[0]), "decoder");
        } else {
            graph.addLayer("out", new OutputLayer.Builder(LossFunction.MSE).nIn(3 + inputs[1]).nOut(outputs[0]).build(),
                    "last", "second");
        }
        ComputationGraph network = new ComputationGraph(graph.setOutputs("out").build());
        network.init();
        return network;
    }

    static Object lengths(List<Map<String, Object>> answers, String column) {
        return answers.stream().map(answer -> ((List<?>) answer.get(column)).size()).toArray();
    }
}
"""


def printed(words):
    """The imports of the Java that a conversion prints, and its other lines."""
    head, _, body = command(words).partition("In Java:\n\n")[2].partition("\n\n")
    return set(head.splitlines()), body


def run_blocks(imports, blocks, release):
    """What the blocks say, when they run beside the exported library."""
    saved("\n".join(sorted(imports)) + PROGRAM.replace("BLOCKS", "\n".join(blocks)), "Load.java")
    assert CliRunner().invoke(main, ["java", "export", ".", "--release", release]).exit_code == 0
    path = ["-cp", os.pathsep.join([".", *real_dl4j.classpath(release)])]
    quick = [f"-J{option}" for option in real_dl4j.QUICK_START]
    for words in (["javac", *quick, "-proc:none", *path, "Load.java"], ["java", *real_dl4j.QUICK_START, *path, "Load"]):
        done = subprocess.run(words, capture_output=True, text=True, env={**os.environ, "OMP_NUM_THREADS": "1"})
        assert done.returncode == 0, done.stderr
    return [line.removeprefix("said ") for line in done.stdout.splitlines() if line.startswith("said ")]


@pytest.mark.parametrize("release", ["0.9.1", "1.0.0-beta7", real_dl4j.LATEST])
def test_every_form_of_the_printed_lines_compiles_and_runs(release):
    CASES["classes"].save("rows.bin", release)
    CASES["many to one"].save("steps.bin")
    dl.MultiDataSet([np.ones((7, 2), "float32")] * 2, [CASES["classes"].labels]).save("several.bin")
    dl.DataSet(np.ones((2, 3, 4, 5), "float32")).save("images.bin")
    dl.DataSet.from_classes(np.ones((101, 1)), [f"c{number}" for number in range(101)]).save("many.bin")
    with zipfile.ZipFile("model.zip", "w") as archive:
        archive.writestr("normalizer.bin", dl.normalizers.Standardize().fit(CASES["classes"]).to_bytes(release))
    odd = '"); */ \\u0022 猫'
    classes = ["plain"] * 4 + [odd]
    table = [{"who": row // 4, "v": row % 7, "age": row // 4, "y": classes[row // 4]} for row in range(20)]
    saved("\n".join(map(json.dumps, table)), "in.jsonl")
    saved("t,reply,age,y\n" + 'ab cd e f,z y x w v,1,p\n"e \\ ""\n猫",x,2,q\n' * 2, "texts.csv")
    for name in "pq":
        Path("photos", name).mkdir(parents=True)
        Image.new("RGB", (5, 4), "red").save(f"photos/{name}/1.png")
    sides = [{"age": Number()}, {"v": Number()}], [{"y": Classes()}]
    dl.Recipe(*sides).fit("in.jsonl").save("flat.json")
    dl.Recipe(*sides, id="who", static=["age"], labels_2d=True).fit("in.jsonl").save("mixed.json")

    folder = 'a\\u0022 "quoted"\n*/ folder' if os.name != "nt" else "users folder"
    counting = "int count = 0; while (train.hasNext()) count += train.next().numExamples(); say(count);"
    scaling = (
        'DataSet raw = new DataSet(); raw.load(new File("rows.bin")); normalizer.transform(raw);'
        "say(raw.getFeatures().equals(data.getFeatures()));"
    )
    iterating = "int count = 0; while (data.hasNext()) count += data.next().getFeatures(1).rows(); say(count);"
    rows, steps = (f"MultiLayerNetwork network = layers({flag}, numInputs, numOutputs);" for flag in ("false", "true"))
    flat, mixed = (f"ComputationGraph network = graph({flag}, numInputs, numOutputs);" for flag in ("false", "true"))
    answering = 'say(answers.size(), classes.contains(answers.get(0).get("y").toString()));'
    longer = 'List<?> rows = List.of(Map.of("features", new int[2][5], "features_mask", List.of(1, 1, 1, 1, 0)));'
    masked = 'say(answers.get(0).getArray("y").shape());'
    arrays = np.arange(24, dtype="f4").reshape(4, 2, 3)
    np.savez("arrays.npz", x=arrays, y=[0, 1, 0, 1])
    np.savez("masked.npz", x=arrays, y=arrays / 24, x_mask=np.tri(4, 3))
    # The shorter sequence must get the answer that it gets alone, so the mask must reach the network.
    as_alone = (
        'double among = ((Recipe.Prediction) answers.get(1).get("y")).getProbability(); '
        "List<Map<String, Object>> rows2 = rows.subList(4, 7); { SERVE_AGAIN "
        'say(Math.abs(((Recipe.Prediction) answers2.get(0).get("y")).getProbability() - among) < 1e-5); }'
    )
    reader = "MultiLayerNetwork network = reader(numInputs, numOutputs);"
    beside, pairs = (
        f"ComputationGraph network = readers({flag}, numInputs, numOutputs);" for flag in ("false", "true")
    )
    last_alone = as_alone.replace("answers.get(1)", "answers.get(4)").replace("subList(4, 7)", "subList(4, 5)")
    texts, sizes = "texts.csv --text t", "say(numInputs, numOutputs);"
    saved("ab 1 2 3\ne 4 5 6\n", "vectors.txt")
    vectors, pieces = "--label y --vectors vectors.txt", f"--label y --tokens {vocabulary_file()}"
    cases = [  # the command, the network that a user has, what they go on to do, and what that prints
        (["rows.bin", folder, "--batch-size=2", "--split=5", "--normalize"], "", counting, "5"),
        ("steps.bin steps --batch-size=4 --split=6 --stratify", steps + longer, counting, "6"),
        ("rows.bin one.bin --normalize", "", scaling, "true"),
        ("rows.bin zipped.bin --normalize model.zip", "", scaling, "true"),
        ("several.bin multi.bin --normalize", "", "say(data.numFeatureArrays(), numInputs);", "2, [2, 2]"),
        ("several.bin multi --batch-size=3", "", "say(7);" if release == "0.9.1" else iterating, "7"),
        ("arrays.npz arrays.bin --normalize --flatten", rows, answering, "7, true"),
        ("masked.npz masked.bin --normalize --features x --label y --features-mask x_mask", steps, masked, "[2, 3]"),
        ("images.bin pixels.bin", "", "say(numInputs, height, width);", "3, 4, 5"),
        ("many.bin named.bin", "", "say(numOutputs);", "101"),
        (
            "in.jsonl bare.bin --label y",
            "",
            f"say(classes.get(0).equals({json.dumps(odd)}), loss != null);",
            "true, true",
        ),
        (["in.jsonl", f"{folder}.bin", "--label=y", "--drop=who", "--normalize"], rows, answering, "7, true"),
        ("in.jsonl long.bin --label y --id who --auto", steps, as_alone, "true"),
        ("in.jsonl ahead.bin --id who --features v --window 2 --normalize", steps, "say(answers.size());", "2"),
        ("in.jsonl alone.bin --features v --normalize", "", "say(input.numExamples());", "7"),
        ("in.jsonl flat.bin --recipe flat.json", flat, answering, "7, true"),
        ("in.jsonl mixed.bin --recipe mixed.json", mixed, as_alone, "true"),
        (f"{texts} words.bin --label y", reader, last_alone, "true"),
        (f"{texts} ids.bin --label y", reader, 'say(numInputs, recipe.tokens("t").size());', "9, 9"),
        (f"{texts} beside.bin --label y --features age", beside, last_alone, "true"),
        (
            f"{texts} chars.bin --tokens chars --window 4",
            steps,
            'say(classes.equals(recipe.tokens("t")), lengths(answers, "t"));',
            "true, [4, 4, 4, 4, 4, 4, 3]",
        ),
        (f"{texts} next.bin --window 3", reader, 'say(numInputs, lengths(answers, "t"));', "9, [3, 3, 3, 3, 3, 2, 2]"),
        (
            f"{texts},reply pairs.bin",
            pairs,
            'say(numInputs, numOutputs, lengths(answers, "reply"));',
            "[9, 9], [9], [6, 5, 5, 4, 4, 3, 3]",
        ),
        (f"{texts} vectors.bin {vectors} --save-recipe vectors.json", steps, last_alone, "true"),
        (f"{texts} sizes.bin {vectors}", "", sizes, "3, 2"),
        (f"{texts} cnn.bin {vectors} --as-datavec", "", "say(numInputs, height, width);", "1, 2, 3"),
        (f"{texts} pieces.bin {pieces}", reader, last_alone, "true"),
        (f"{texts} ids2.bin {pieces}", "", sizes, f"{len(PIECES)}, 2"),
        (f"{texts} bert.bin {pieces} --as-datavec", "", sizes, f"[{len(PIECES)}, 2], [2]"),
        (
            "photos photos.bin --as-datavec --normalize",
            "",
            "say(numInputs, height, width, classes);",
            "3, 4, 5, [p, q]",
        ),
        ("photos flat --flatten --normalize --batch-size=2", rows, "say(answers.size(), numInputs);", "7, 60"),
    ]
    imports, blocks = set(), []
    for words, network, use, _ in cases:
        words = words.split() if isinstance(words, str) else words
        head, body = printed([*words, "--release", release])
        imports |= head
        serving = "\n".join(re.findall(r"^//   (.*)", body, re.MULTILINE))
        if not network:
            serving = serving.partition("Answers")[0].partition("network.")[0]
        again = re.sub(r"(?<![\w\"/-])(recipe|input|rows|answers)\b(?!\.json)", r"\g<1>2", serving)
        plain = [f"{line}.next();" for line in re.findall(r"^// With DL4J alone: (.*)", body, re.MULTILINE)]
        assert len(plain) == ("Batches.open" in body) == (release != "0.9.1" and "--batch-size" in str(words))
        blocks.append("\n".join(["{", body, *plain, network, serving, use.replace("SERVE_AGAIN", again), "}"]))
    said = run_blocks(imports, blocks, release)
    assert said == [f"[{case[-1]}]" for case in cases]


@pytest.mark.trains
@pytest.mark.parametrize("release", ["1.0.0-beta7", real_dl4j.LATEST])
def test_with_the_channels_last_the_printed_evaluation_gives_the_scores_of_the_channels_first(release):
    pumps = [str(FLOWERS.with_name("pumps.csv")), "--id=pump", "--time=day", "--batch-size=16", "--split=0.8"]
    windows = ["--features=temperature,vibration", "--window=3", "--normalize"]
    network = """
        MultiLayerNetwork network = new MultiLayerNetwork(start().list(new LSTM.Builder().nOut(3).build(), OUTPUT)
                .setInputType(InputType.recurrent(numInputs, RNNFormat.LAYOUT)).build());
        network.init();
        network.fit(train);
    """
    softmax = "new RnnOutputLayer.Builder().activation(Activation.SOFTMAX).nOut(numOutputs).build()"
    linear = "new RnnOutputLayer.Builder(LossFunction.MSE).activation(Activation.IDENTITY).nOut(numOutputs).build()"
    errors = "evaluation.numColumns(), Math.round(1e3 * evaluation.meanSquaredError(1))"
    cases = [
        (["--label=outcome", "--auto", "--trace"], softmax, "evaluate", "evaluation.confusionMatrix().hashCode()"),
        ([*windows, "--missing=drop"], linear, "evaluateRegression", errors),
    ]
    imports, blocks = set(), []
    for index, (flags, output, usual, scores) in enumerate(cases):
        for layout in ("NCW", "NWC"):
            head, body = printed([pumps[0], f"{layout}{index}", *pumps[1:], *flags, f"--layout={layout}"])
            imports |= head
            scoring = re.search(r"Call (network.doEvaluation\(.*\))\.", body)
            assert bool(scoring) == (layout == "NWC")
            kind = "Evaluation" if usual == "evaluate" else "RegressionEvaluation"
            scoring = scoring[1] if scoring else f"{kind} evaluation = network.{usual}(test)"
            training = network.replace("OUTPUT", output).replace("LAYOUT", layout)
            blocks.append(f"{{ {body} {training} {scoring}; say({scores}); }}")
    pixels = np.arange(24, dtype="f4").reshape(1, 2, 4, 3) % 3 + 1  # each channel has its number
    mask = np.float32([1, 0] * 4).reshape(1, 2, 4, 1)
    dl.DataSet(pixels * 2 * mask, pixels, None, mask).save("pixels.bin")
    head, body = printed("pixels.bin images.bin --layout NWC")
    scoring = "evaluation.eval(data.getLabels(), data.getFeatures().add(1), data.getLabelsMaskArray(), null);"
    blocks.append(f"{{ {body} {scoring} say({errors}); }}")
    *said, of_images = run_blocks(imports | head, blocks, release)
    assert len(said) == 4 and said[::2] == said[1::2] and of_images == "[3, 9000]"


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("photos --normalize", 'An image, in the column "file", is a File'),
        ("photos --as-datavec --save-recipe photos.json", "datavec-data-image"),
        ("in.csv --text t --label y --vectors vectors.txt", "recipe.classes() gives the names of the 101"),
        ("in.csv --text t --label y --tokens vocab.txt", ".byLength()"),
        ("in.csv --text t --label y --tokens tokenizer.json", "withTokenizer"),
    ],
)
def test_the_lines_serve_images_tokenizers_and_vectors_with_the_recipe(words, hint):
    saved("t,y\n" + "".join(f"the film,c{number}\nthe,c{number}\n" for number in range(101)), "in.csv")
    saved("the 1 2 3\nfilm 4 5 6\n", "vectors.txt")
    vocabulary_file()
    Tokenizer(models.WordLevel({"?": 0, "the": 1}, unk_token="?")).save("tokenizer.json")
    for folder in "pq":
        Path("photos", folder).mkdir(parents=True)
        Image.new("RGB", (5, 4), "red").save(f"photos/{folder}/1.png")
    lines = command([*words.split(), "--batch-size=8", "out"]).partition("In Java:")[2]
    assert hint in lines and "Recipe.load" in lines and not re.search("BertIterator|CnnSentence|NativeImage", lines)


def test_only_what_is_trained_on_is_mixed():
    _, body = printed([str(FLOWERS), "out", "--label=species", "--batch-size=8", "--split=0.8", "--stratify"])
    assert re.findall(r"(\w+) = Batches.open\(.*\"\)\)(.*);", body) == [
        ("train", ".shuffle(1).dataSets()"),
        ("test", ".dataSets()"),
    ]
    assert "shuffle" not in printed([str(FLOWERS), "new", "--drop=species", "--batch-size=8"])[1]


@pytest.mark.parametrize(("header", "row"), [("a,y\n", "each a Map"), ("", "each a List")])
def test_rows_are_lists_where_the_columns_have_no_names(header, row):
    saved(header + "1.5,0\n2.5,1\n")
    assert row in printed("in.csv out.bin --label -1 --normalize")[1]
