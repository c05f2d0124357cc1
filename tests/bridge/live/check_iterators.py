import _thread
import signal
import threading
import time
import traceback

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset import GeneratorDataset, normalizers
from dl4j_dataset._store import shelf
from dl4j_dataset.bridge import BridgeError, _memory, as_iterator, from_java, to_java
from tests.bridge.live.jvm import assert_same, collect_everything, examples, graph, java, network, preprocessor

DATA = examples()
BATCHES = DATA.batches(16)
MULTI = dl.MultiDataSet([DATA.features[:, :2], DATA.features[:, 2:]], [DATA.labels]).batches(16)
both_ways = pytest.mark.parametrize("prefetch", [0, 2])


class Source:
    """Calls a generator function for each epoch, and counts."""

    def __init__(self, epoch=lambda: BATCHES):
        self.epoch, self.begun, self.ended, self.given = epoch, 0, 0, 0

    def __iter__(self):
        self.begun += 1
        try:
            for batch in self.epoch():
                self.given += 1
                yield batch
        finally:
            self.ended += 1


def rest_of(iterator):
    return [from_java(batch) for batch in iterator]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        collect_everything()


@both_ways
@pytest.mark.parametrize(("model", "batches"), [(network, BATCHES), (graph, MULTI)])
@pytest.mark.trains
def test_training_equals_training_on_java_batches(model, batches, prefetch):
    fed, reference, source = model(), model(), Source(lambda: batches)
    iterator = as_iterator(source, prefetch=prefetch)
    fed.fit(iterator, 5)
    assert source.begun == 5
    for batch in batches * 5:
        reference.fit(to_java(batch))
    assert_same(from_java(fed.params()), from_java(reference.params()))
    evaluation = fed.evaluate(iterator)
    assert evaluation.getNumRowCounter() == len(DATA) and evaluation.accuracy() > 0.9


def test_it_describes_its_batches():
    iterator = as_iterator(BATCHES)
    assert isinstance(iterator, java("org.nd4j.linalg.dataset.api.iterator.DataSetIterator"))
    assert isinstance(as_iterator(MULTI), java("org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator"))
    assert (iterator.batch(), iterator.inputColumns(), iterator.totalOutcomes()) == (16, 4, 2)
    assert list(iterator.getLabels()) == ["down", "up"]
    assert iterator.resetSupported() and not iterator.asyncSupported()
    assert java("java.util.HashSet")([iterator]).contains(iterator) and str(iterator)
    channels_last = as_iterator(dl.DataSet(np.ones((2, 7, 3))), layout="NWC")
    assert (channels_last.inputColumns(), channels_last.totalOutcomes(), channels_last.getLabels()) == (3, 0, None)


@both_ways
def test_reset_starts_over_and_closes_the_old_pass(prefetch):
    source = Source()
    iterator = as_iterator(source, prefetch=prefetch)
    iterator.reset()
    assert from_java(iterator.next()) == BATCHES[0] and source.begun == 1
    iterator.reset()
    assert (source.begun, source.ended) == (1, 1)
    assert rest_of(iterator) == BATCHES and not iterator.hasNext()
    with pytest.raises(java("java.util.NoSuchElementException")):
        iterator.next()


@both_ways
def test_next_gives_as_many_examples_as_asked(prefetch):
    data = DATA.replace(metadata=range(100))
    iterator = as_iterator(Source(lambda: data.batches(16)), prefetch=prefetch)
    found = [from_java(iterator.next(count)) for count in (16, 5, 40)] + [from_java(iterator.next())]
    assert found == [data[:16], data[16:21], data[21:61], data[61:64]]
    assert from_java(iterator.next(1000)) == data[64:] and not iterator.hasNext()


@pytest.mark.parametrize(("batches", "kind"), [(BATCHES, "Normalizer"), (MULTI, "MultiNormalizer")])
def test_pre_processors_apply_to_copies(batches, kind):
    iterator, normalizer = as_iterator(batches), preprocessor(f"{kind}MinMaxScaler")()
    normalizer.fit(iterator)
    assert from_java(normalizer) == normalizers.MinMax().fit(batches)
    iterator.setPreProcessor(normalizer)
    assert iterator.getPreProcessor() == normalizer
    for _ in range(2):
        iterator.reset()
        assert rest_of(iterator) == from_java(normalizer).transform(batches)
    iterator.setPreProcessor(None)
    assert list(from_java(iterator)) == batches


def test_folders_lone_datasets_and_other_batch_sizes(tmp_path):
    dl.save_batches(BATCHES, tmp_path / "train")
    for source in tmp_path / "train", str(tmp_path / "train"), dl.open(tmp_path / "train"), [DATA[:0], *BATCHES]:
        assert rest_of(as_iterator(source)) == BATCHES
    assert rest_of(as_iterator(tmp_path / "train", batch_size=30)) == DATA.batches(30)
    assert rest_of(as_iterator(DATA, batch_size=16)) == BATCHES
    assert rest_of(as_iterator(DATA)) == [DATA]


def test_a_large_file_is_still_one_batch(tmp_path, monkeypatch):
    dl.save_batches(BATCHES, tmp_path / "train")
    monkeypatch.setattr(shelf, "WHOLE_FILE_BYTES", 100)
    monkeypatch.setattr(shelf, "PIECE_BYTES", 100)
    assert rest_of(as_iterator(tmp_path / "train")) == BATCHES
    _, test = dl.open(tmp_path / "train").split(0.7)
    assert rest_of(as_iterator(test)) == [DATA[70:80], *BATCHES[5:]]


@both_ways
def test_a_generator_never_starts_over_from_the_middle(prefetch):
    class Rewinding:
        def __iter__(self):
            self.rest = iter(BATCHES)
            return self

        def __next__(self):
            return next(self.rest)

    def after_a_reset(source):
        iterator = as_iterator(source, prefetch=prefetch)
        iterator.next()
        iterator.reset()
        return rest_of(iterator)

    assert after_a_reset(Rewinding()) == BATCHES
    for source in iter(BATCHES), (batch for batch in BATCHES):
        with pytest.raises(dl.DataError, match="cannot start over"):
            after_a_reset(source)


def test_ctrl_c_as_a_batch_arrives_leaves_no_hole_in_the_epoch():
    def interrupting_epoch():
        yield BATCHES[0]
        if source.begun == 1:
            is_wanted.wait()
            _thread.interrupt_main()  # like Ctrl-C on Windows, it takes effect only once the wait is over
        yield from BATCHES[1:]

    source, is_wanted = Source(interrupting_epoch), threading.Event()
    iterator, model = as_iterator(source), network()
    iterator.next()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, is_wanted.set).start()
        iterator.hasNext()
    # The epoch starts over, or goes on where it was if the interrupt came before the wait.
    assert model.evaluate(iterator).getNumRowCounter() in (len(DATA), len(DATA) - 16)


@pytest.mark.trains
def test_an_iterator_that_only_java_holds_outlives_both_collectors():
    limited = java("org.deeplearning4j.datasets.iterator.EarlyTerminationDataSetIterator")(as_iterator(Source()), 3)
    collect_everything()
    model = network()
    model.fit(limited, 2)
    assert model.getIterationCount() == 6


def test_a_source_may_refill_its_arrays():
    def refilling():
        buffer = np.empty((2, 4), np.float32)
        for number in range(6):
            buffer[...] = number
            yield dl.DataSet(buffer)

    iterator = as_iterator(Source(refilling))
    assert from_java(iterator.next(3)).features[:, 0].tolist() == [0, 0, 1]
    assert [batch.features[0, 0] for batch in rest_of(iterator)] == [1, 2, 3, 4, 5]


@both_ways
@pytest.mark.parametrize("error", [KeyError("no such row"), KeyboardInterrupt(), SystemExit(3)])
def test_a_python_error_reaches_the_caller(error, prefetch):
    def failing_epoch():
        yield from BATCHES[:3]
        if source.begun < 3:
            time.sleep(0.05)  # so that Java is already waiting
            raise error
        yield from BATCHES[3:]

    source, model = Source(failing_epoch), network()
    iterator = as_iterator(source, prefetch=prefetch)
    for use in model.fit, model.evaluate:
        with pytest.raises(type(error)) as caught:
            use(iterator)
        assert caught.value is error
        assert "failing_epoch" in [frame.name for frame in traceback.extract_tb(caught.tb)]
    assert model.evaluate(iterator).getNumRowCounter() == len(DATA)


@both_ways
@pytest.mark.trains
def test_bad_sources_are_refused(prefetch):
    iterator = as_iterator(iter(BATCHES), prefetch=prefetch)
    with pytest.raises(dl.DataError, match="generator is used up after one epoch"):
        network().fit(iterator, 2)
    with pytest.raises(dl.DataError, match="no examples"):
        as_iterator(iter([]), prefetch=prefetch)
    with pytest.raises(TypeError, match="item 0 is a tuple"):
        as_iterator(iter([(DATA.features, DATA.labels)]), prefetch=prefetch)
    with pytest.raises(TypeError, match="item 1 is a MultiDataSet"):
        rest_of(as_iterator(iter([BATCHES[0], MULTI[0]]), prefetch=prefetch))
    with pytest.raises(TypeError, match="pass its to_datasets"):
        as_iterator(GeneratorDataset(DATA.features, ["x"]).batch(4), prefetch=prefetch)
    with pytest.raises(TypeError, match="Java iterator already"):
        as_iterator(as_iterator(BATCHES), prefetch=prefetch)
    with pytest.raises(ValueError, match="prefetch must be"):
        as_iterator(BATCHES, prefetch=-1)


@pytest.mark.parametrize(("batches", "kind"), [(BATCHES, "DataSet"), (MULTI, "MultiDataSet")])
def test_dl4js_own_prefetch_thread_is_refused(batches, kind):
    with pytest.raises(BridgeError, match=f"do not wrap .* Async{kind}Iterator"):
        java(f"org.nd4j.linalg.dataset.Async{kind}Iterator")(as_iterator(batches))


def test_prefetch_is_bounded_and_ends_with_its_iterator():
    source = Source()
    iterator = as_iterator(source, prefetch=3)
    wait_for(lambda: source.given == 4)
    collect_everything()
    assert source.given == 4
    del iterator
    wait_for(lambda: source.ended == 1)


def test_epochs_leave_no_threads_in_the_jvm():
    threads = java("java.lang.management.ManagementFactory").getThreadMXBean()
    iterator, before = as_iterator(Source(lambda: BATCHES[:2])), threads.getThreadCount()
    for _ in range(20):
        list(from_java(iterator))
    iterator.reset()
    assert threads.getThreadCount() < before + 5


@pytest.fixture
def just_collected():
    _memory.collector.before_crossing(1 << 40)
    _memory.collector.collect_if_due()


@both_ways
def test_java_collects_between_batches_on_the_thread_that_trains(prefetch, just_collected, monkeypatch):
    threads, batch = [], dl.DataSet(np.zeros((1, 1 << 18), np.float32))
    monkeypatch.setattr(_memory, "_collect", lambda: threads.append(threading.get_ident()) or 0)
    assert sum(1 for _ in as_iterator(iter([batch] * 200), prefetch=prefetch)) == 200
    assert threads == [threading.get_ident()] * 2  # one for every 80 MB


def test_a_source_that_crosses_much_for_one_batch_still_has_java_collect(just_collected):
    def wasteful():
        dropped = java("java.lang.ref.WeakReference")(to_java(np.zeros(1)))
        for _ in range(200):
            to_java(np.zeros(1 << 20, np.uint8))
        yield dl.DataSet([[float(dropped.get() is None)]])

    assert from_java(as_iterator(wasteful()).next()).features.item() == 1


@pytest.mark.trains
def test_without_prefetch_the_source_stays_on_the_callers_thread():
    threads = set()
    network().fit(as_iterator(Source(lambda: (threads.add(threading.get_ident()) or b for b in BATCHES)), prefetch=0))
    assert threads == {threading.get_ident()}


def test_batches_in_memory_need_no_thread():
    before = set(threading.enumerate())
    iterators = [as_iterator(BATCHES), as_iterator(DATA, batch_size=2)]
    assert set(threading.enumerate()) <= before and all(iterator.hasNext() for iterator in iterators)


@pytest.mark.trains
def test_pipeline_workers_run_beside_the_jvm():
    rows = list(zip(DATA.features, DATA.labels, strict=True))
    pipeline = GeneratorDataset(rows, ["x", "y"], shuffle=False, num_parallel_workers=2)
    fed, reference = network(), network()
    fed.fit(as_iterator(pipeline.to_datasets(16, features="x", labels="y")), 2)
    reference.fit(as_iterator(BATCHES), 2)
    assert_same(from_java(fed.params()), from_java(reference.params()))


@pytest.fixture
def datavec(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("".join(f"{row},{row / 2},{row % 3}\n" for row in range(200)))
    reader = java("org.datavec.api.records.reader.impl.csv.CSVRecordReader")()
    reader.initialize(java("org.datavec.api.split.FileSplit")(java("java.io.File")(str(path))))
    return java("org.deeplearning4j.datasets.datavec.RecordReaderDataSetIterator")(reader, 4, 2, 3)


def test_a_datavec_pipeline_is_read_from_python(datavec):
    datavec.setCollectMetaData(True)
    batches = from_java(datavec)
    next(iter(batches))
    data = dl.DataSet.merge(batches)
    assert data.features.tolist() == [[row, row / 2] for row in range(200)]
    assert data.labels.argmax(1).tolist() == [row % 3 for row in range(200)]
    assert [entry["line"] for entry in data.metadata] == list(range(200))
    assert rest_of(as_iterator(batches)) == data.batches(4)
    with pytest.raises(dl.DataError, match="one pass at a time"):
        list(zip(batches, batches, strict=True))


def test_batches_outlive_the_workspace_of_a_prefetching_java_iterator(datavec):
    expected = list(from_java(datavec))
    prefetching = java("org.nd4j.linalg.dataset.AsyncDataSetIterator")(datavec, 2)
    found = list(from_java(prefetching))
    prefetching.shutdown()
    assert found == expected


def test_a_java_iterator_that_cannot_reset_gives_one_pass():
    def plain():
        return java("java.util.ArrayList")([to_java(batch) for batch in BATCHES]).iterator()

    assert list(from_java(plain())) == BATCHES
    batches = from_java(java("org.deeplearning4j.datasets.iterator.ExistingDataSetIterator")(plain()))
    assert list(batches) == BATCHES
    with pytest.raises(dl.DataError, match="cannot be reset"):
        list(batches)
