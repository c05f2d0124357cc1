package dl4jdataset.check;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration.GraphBuilder;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.graph.MergeVertex;
import org.deeplearning4j.nn.conf.graph.SubsetVertex;
import org.deeplearning4j.nn.conf.graph.rnn.DuplicateToTimeSeriesVertex;
import org.deeplearning4j.nn.conf.graph.rnn.LastTimeStepVertex;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.CnnLossLayer;
import org.deeplearning4j.nn.conf.layers.Convolution1DLayer;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.DropoutLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.RnnLossLayer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.Subsampling1DLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.Bidirectional;
import org.deeplearning4j.nn.conf.layers.recurrent.LastTimeStep;
import org.deeplearning4j.nn.conf.layers.recurrent.SimpleRnn;
import org.deeplearning4j.nn.conf.layers.recurrent.TimeDistributed;
import org.deeplearning4j.nn.conf.layers.util.MaskZeroLayer;
import org.deeplearning4j.nn.conf.preprocessor.CnnToRnnPreProcessor;
import org.deeplearning4j.nn.conf.preprocessor.RnnToCnnPreProcessor;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.modelimport.keras.KerasSequentialModel;
import org.deeplearning4j.nn.modelimport.keras.exceptions.InvalidKerasConfigurationException;
import org.deeplearning4j.nn.modelimport.keras.exceptions.UnsupportedKerasConfigurationException;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Tiny networks, by name. They take 3 columns or channels, 10 ids, or 2 x 6 x 7 images, and give 4 outputs. */
final class Networks {
    private static final int HIDDEN = 6;
    private static final InputType ROWS = InputType.feedForward(3);
    private static final InputType STEPS = InputType.recurrent(3);
    private static final InputType IMAGES = InputType.convolutional(6, 7, 2);

    private Networks() {}

    static Map<String, Supplier<Model>> all() {
        Map<String, Supplier<Model>> all = new HashMap<>();
        all.put("dense", () -> list(ROWS, dense(), output()));
        all.put("dense-mse", () -> list(ROWS, dense(), output(LossFunction.MSE, Activation.IDENTITY)));
        all.put("dense-binary", () -> list(ROWS, dense(), output(LossFunction.XENT, Activation.SIGMOID)));
        all.put("dense-sparse", () -> list(ROWS, dense(), output(LossFunction.SPARSE_MCXENT, Activation.SOFTMAX)));
        all.put("dense-double", () -> new MultiLayerNetwork(
                start().dataType(DataType.DOUBLE).list(dense(), output()).setInputType(ROWS).build()));
        all.put("dense-wide", () -> list(ROWS, new DenseLayer.Builder().nOut(64).build(), output()));
        all.put("one-softmax", () -> list(ROWS, dense(), new OutputLayer.Builder().activation(Activation.SOFTMAX).nOut(1).build()));
        all.put("one-sigmoid", () -> list(ROWS, dense(), new OutputLayer.Builder(LossFunction.XENT).activation(Activation.SIGMOID).nOut(1).build()));
        all.put("subset", () -> new ComputationGraph(graph("in").addLayer("dense", dense(), "in")
                .addVertex("some", new SubsetVertex(0, 1), "dense").addLayer("out", output(), "some").setInputTypes(ROWS).build()));
        all.put("frozen", () -> list(ROWS, new FrozenLayer(dense()), new BatchNormalization(), output()));
        all.put("loss-layer", () -> list(ROWS, new DropoutLayer(0.9), new DenseLayer.Builder().nOut(4).build(),
                new LossLayer.Builder(LossFunction.NEGATIVELOGLIKELIHOOD).activation(Activation.SOFTMAX).build()));

        all.put("lstm", () -> list(STEPS, lstm(), rnnOutput().build()));
        all.put("lstm-mse", () -> list(STEPS, lstm(), rnnOutput(LossFunction.MSE, Activation.IDENTITY).build()));
        all.put("lstm-sparse", () -> list(STEPS, lstm(), rnnOutput(LossFunction.SPARSE_MCXENT, Activation.SOFTMAX).build()));
        all.put("lstm-nwc", () -> list(InputType.recurrent(3, RNNFormat.NWC),
                new LSTM.Builder().nOut(HIDDEN).dataFormat(RNNFormat.NWC).build(), rnnOutput().dataFormat(RNNFormat.NWC).build()));
        all.put("lstm-nwc-mse", () -> list(InputType.recurrent(3, RNNFormat.NWC),
                new LSTM.Builder().nOut(HIDDEN).dataFormat(RNNFormat.NWC).build(),
                rnnOutput(LossFunction.MSE, Activation.IDENTITY).dataFormat(RNNFormat.NWC).build()));
        all.put("lstm-into-output", () -> new ComputationGraph(graph("in")
                .addLayer("lstm", lstm(), "in").addLayer("out", output(), "lstm").setInputTypes(STEPS).build()));
        all.put("simple-rnn", () -> list(STEPS, new SimpleRnn.Builder().nOut(HIDDEN).build(), rnnOutput().build()));
        all.put("dense-lstm", () -> list(STEPS, dense(), new LSTM.Builder().nOut(HIDDEN).build(), rnnOutput().build()));
        all.put("bidirectional", () -> list(STEPS, new Bidirectional(lstm()), rnnOutput().build()));
        all.put("bidirectional-unset", () -> list(null, new Bidirectional(lstm()), rnnOutput().nIn(2 * HIDDEN).build()));
        all.put("mask-zero", () -> list(STEPS, new MaskZeroLayer(lstm(), 0), rnnOutput().build()));
        all.put("last-step", () -> list(STEPS, new LastTimeStep(lstm()), output()));
        all.put("last-step-bidirectional", () -> list(STEPS, new LastTimeStep(new Bidirectional(lstm())), output()));
        all.put("keras-bidirectional", Networks::kerasBidirectional);
        for (PoolingType type : PoolingType.values()) {
            all.put("pool-" + type.name().toLowerCase(), () -> list(STEPS, lstm(), pooling(type), output()));
        }
        all.put("conv1d", () -> list(STEPS, convolution1d(ConvolutionMode.Same), pooling(PoolingType.MAX), output()));
        all.put("conv1d-shorter", () -> list(STEPS, convolution1d(ConvolutionMode.Truncate), rnnOutput().build()));
        all.put("conv1d-pooled", () -> list(STEPS, convolution1d(ConvolutionMode.Same),
                new Subsampling1DLayer.Builder().kernelSize(2).stride(2).build(), rnnOutput().build()));
        all.put("time-distributed", () -> list(STEPS, lstm(), new TimeDistributed(dense(), RNNFormat.NCW), rnnOutput().build()));
        all.put("rnn-loss", () -> list(STEPS, new LSTM.Builder().nOut(4).build(),
                new RnnLossLayer.Builder(LossFunction.MCXENT).activation(Activation.SOFTMAX).build()));
        all.put("last-step-nwc", () -> list(InputType.recurrent(3, RNNFormat.NWC),
                new LastTimeStep(new LSTM.Builder().nOut(HIDDEN).dataFormat(RNNFormat.NWC).build()), output()));
        all.put("pool-nwc", () -> list(InputType.recurrent(3, RNNFormat.NWC),
                new LSTM.Builder().nOut(HIDDEN).dataFormat(RNNFormat.NWC).build(), pooling(PoolingType.MAX), output()));
        all.put("frames", () -> new MultiLayerNetwork(start()
                .list(new ConvolutionLayer.Builder(3, 3).nIn(2).nOut(1).build(), new LSTM.Builder().nIn(20).nOut(HIDDEN).build(),
                        rnnOutput().nIn(HIDDEN).dataFormat(RNNFormat.NCW).build())
                .inputPreProcessor(0, new RnnToCnnPreProcessor(6, 7, 2))
                .inputPreProcessor(1, new CnnToRnnPreProcessor(4, 5, 1)).build()));
        all.put("truncated", () -> truncated(STEPS, lstm(), rnnOutput().build()));
        all.put("truncated-ids", () -> truncated(null, embeddingSequence(), lstm(), rnnOutput().nIn(HIDDEN).dataFormat(RNNFormat.NCW).build()));

        all.put("embedding", () -> list(null, new EmbeddingLayer.Builder().nIn(10).nOut(HIDDEN).build(), sizedOutput()));
        all.put("ids", () -> list(null, embeddingSequence(), lstm(), rnnOutput().nIn(HIDDEN).dataFormat(RNNFormat.NCW).build()));
        all.put("ids-fixed", () -> list(null, new EmbeddingSequenceLayer.Builder().nIn(10).nOut(3).inputLength(5).inferInputLength(false).build(),
                new LastTimeStep(lstm()), sizedOutput()));
        all.put("ids-last-step", () -> list(null, embeddingSequence(), new LastTimeStep(lstm()), sizedOutput()));

        all.put("cnn", () -> cnn(IMAGES));
        all.put("cnn-flat", () -> cnn(InputType.convolutionalFlat(6, 7, 2)));
        all.put("cnn-nhwc", () -> cnn(InputType.convolutional(6, 7, 2, CNN2DFormat.NHWC)));
        all.put("cnn-loss", () -> list(IMAGES, new ConvolutionLayer.Builder(1, 1).nOut(4).build(),
                new CnnLossLayer.Builder(LossFunction.MSE).activation(Activation.IDENTITY).build()));
        all.put("cnn-nhwc-pool", () -> list(InputType.convolutional(6, 7, 2, CNN2DFormat.NHWC),
                new ConvolutionLayer.Builder(1, 1).nOut(3).dataFormat(CNN2DFormat.NHWC).build(), pooling(PoolingType.AVG), output()));
        all.put("cnn-pool", () -> list(IMAGES, new ConvolutionLayer.Builder(1, 1).nOut(3).build(), pooling(PoolingType.AVG), output()));

        all.put("graph-lstm", () -> new ComputationGraph(graph("in")
                .addLayer("lstm", lstm(), "in").addLayer("out", rnnOutput().build(), "lstm").setInputTypes(STEPS).build()));
        all.put("graph-unset", () -> new ComputationGraph(graph("in")
                .addLayer("lstm", lstm(), "in").addLayer("out", rnnOutput().nIn(HIDDEN).build(), "lstm").build()));
        all.put("graph-unset-square", () -> square(rnnOutput()));
        all.put("graph-square", () -> square(rnnOutput().dataFormat(RNNFormat.NCW)));
        all.put("graph-truncated", () -> new ComputationGraph(graph("in")
                .addLayer("lstm", lstm(), "in").addLayer("out", rnnOutput().build(), "lstm").setInputTypes(STEPS)
                .backpropType(BackpropType.TruncatedBPTT).tBPTTLength(20).build()));
        all.put("graph-repeat", () -> new ComputationGraph(graph("in")
                .addLayer("lstm", new LastTimeStep(lstm()), "in").addVertex("again", new DuplicateToTimeSeriesVertex("in"), "lstm")
                .addLayer("out", rnnOutput().build(), "again").setInputTypes(STEPS).build()));
        all.put("graph-last-step", () -> new ComputationGraph(graph("in")
                .addLayer("lstm", lstm(), "in").addVertex("last", new LastTimeStepVertex("in"), "lstm")
                .addLayer("out", output(), "last").setInputTypes(STEPS).build()));
        all.put("graph-two-inputs", () -> new ComputationGraph(graph("steps", "rows")
                .addLayer("lstm", new LastTimeStep(lstm()), "steps").addLayer("dense", dense(), "rows")
                .addVertex("both", new MergeVertex(), "lstm", "dense")
                .addLayer("out", output(), "both").setInputTypes(STEPS, ROWS).build()));
        all.put("graph-merged-inputs", () -> new ComputationGraph(graph("left", "right")
                .addLayer("dense", dense(), "left", "right").addLayer("out", output(), "dense")
                .addLayer("values", output(LossFunction.MSE, Activation.IDENTITY), "dense")
                .setOutputs("out", "values").setInputTypes(ROWS, ROWS).build()));
        return all;
    }

    /** Biases are not zero, or an LSTM would stay at zero over padding and hide what padding does. */
    private static NeuralNetConfiguration.Builder start() {
        return new NeuralNetConfiguration.Builder().seed(1).biasInit(0.3).activation(Activation.TANH).updater(new Sgd(0.5));
    }

    private static Model list(InputType input, Layer... layers) {
        return new MultiLayerNetwork(start().list(layers).setInputType(input).build());
    }

    /** Keras's Sequential([Bidirectional(LSTM(6)), Dense(4, "softmax")]), compiled, through DL4J's own import. */
    private static Model kerasBidirectional() {
        String glorot = "{'class_name': 'GlorotUniform', 'config': {}}";
        String weights = "'kernel_initializer': " + glorot + ", 'bias_initializer': {'class_name': 'Zeros', 'config': {}}";
        String lstm = "{'class_name': 'LSTM', 'config': {'name': 'lstm', 'units': 6, 'return_sequences': false, 'unroll': false,"
                + " 'activation': 'tanh', 'recurrent_activation': 'sigmoid', 'unit_forget_bias': true, 'dropout': 0.0,"
                + " 'recurrent_dropout': 0.0, 'recurrent_initializer': " + glorot + ", " + weights + "}}";
        String model = "{'class_name': 'Sequential', 'keras_version': '2.4.0', 'backend': 'tensorflow', 'config': {'layers': ["
                + "{'class_name': 'Bidirectional', 'config': {'name': 'both', 'batch_input_shape': [null, 5, 3],"
                + " 'merge_mode': 'concat', 'layer': " + lstm + "}},"
                + " {'class_name': 'Dense', 'config': {'name': 'out', 'units': 4, 'activation': 'softmax', " + weights + "}}]}}";
        String training = "{'loss': 'categorical_crossentropy',"
                + " 'optimizer_config': {'class_name': 'SGD', 'config': {'lr': 0.1, 'momentum': 0.0, 'decay': 0.0}}}";
        try {
            return new MultiLayerNetwork(
                    new KerasSequentialModel(model.replace('\'', '"'), null, null, null, training.replace('\'', '"'), null, true, null)
                            .getMultiLayerConfiguration());
        } catch (IOException | InvalidKerasConfigurationException | UnsupportedKerasConfigurationException failure) {
            throw new IllegalStateException(failure);
        }
    }

    private static Model truncated(InputType input, Layer... layers) {
        return new MultiLayerNetwork(
                start().list(layers).setInputType(input).backpropType(BackpropType.TruncatedBPTT).tBPTTLength(20).build());
    }

    private static Model cnn(InputType input) {
        CNN2DFormat format = input instanceof InputType.InputTypeConvolutional
                ? ((InputType.InputTypeConvolutional) input).getFormat() : CNN2DFormat.NCHW;
        return list(input, new ConvolutionLayer.Builder(3, 3).nOut(3).dataFormat(format).build(),
                new SubsamplingLayer.Builder().kernelSize(2, 2).stride(2, 2).dataFormat(format).build(), output());
    }

    /** The output layer has as many inputs as outputs. */
    private static Model square(RnnOutputLayer.Builder output) {
        return new ComputationGraph(graph("in").addLayer("lstm", new LSTM.Builder().nIn(3).nOut(4).build(), "in")
                .addLayer("out", output.nIn(4).build(), "lstm").build());
    }

    private static GraphBuilder graph(String... inputs) {
        return start().graphBuilder().addInputs(inputs).setOutputs("out");
    }

    private static Layer dense() {
        return new DenseLayer.Builder().nOut(HIDDEN).build();
    }

    private static Layer lstm() {
        return new LSTM.Builder().nIn(3).nOut(HIDDEN).build();
    }

    private static Layer embeddingSequence() {
        return new EmbeddingSequenceLayer.Builder().nIn(10).nOut(3).inferInputLength(true).build();
    }

    private static Layer convolution1d(ConvolutionMode mode) {
        return new Convolution1DLayer.Builder().kernelSize(2).convolutionMode(mode).nOut(HIDDEN).build();
    }

    private static Layer pooling(PoolingType type) {
        return new GlobalPoolingLayer.Builder(type).build();
    }

    private static Layer output() {
        return output(LossFunction.MCXENT, Activation.SOFTMAX);
    }

    /** For networks with no input type, which would overwrite an embedding's vocabulary size. */
    private static Layer sizedOutput() {
        return new OutputLayer.Builder().activation(Activation.SOFTMAX).nIn(HIDDEN).nOut(4).build();
    }

    private static Layer output(LossFunction loss, Activation activation) {
        return new OutputLayer.Builder(loss).activation(activation).nOut(4).build();
    }

    private static RnnOutputLayer.Builder rnnOutput() {
        return rnnOutput(LossFunction.MCXENT, Activation.SOFTMAX);
    }

    private static RnnOutputLayer.Builder rnnOutput(LossFunction loss, Activation activation) {
        return new RnnOutputLayer.Builder(loss).activation(activation).nOut(4);
    }
}
