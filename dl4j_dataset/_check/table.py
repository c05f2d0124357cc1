"""The table of findings. Codes are public and never change their meaning."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

Severity: TypeAlias = Literal["error", "warning"]


class Rule(NamedTuple):
    severity: Severity | None  # None: an error where the data or the model makes it certain, and else a warning
    effect: str
    fix: str


RULES = {
    # Files and folders
    "unreadable-file": Rule(
        "error",
        "DL4J throws 'Error loading DataSet', and fit can hang on a bad first file. 0.9.1 goes on with arrays missing.",
        "Save or copy the file again, or move it away if it is not a batch.",
    ),
    "wrong-release": Rule(
        "error",
        "DL4J throws or misreads the values. 0.9.1 prints a trace and goes on without this array and all later ones.",
        "Write it again with `dl4j-dataset convert --release`, as float32 and with two axes or more.",
    ),
    "metadata-class": Rule(
        "warning",
        "DL4J throws 'Error loading DataSet' unless that class is on its class path.",
        "Add the class's jar, or save the data without metadata: replace(metadata=None).",
    ),
    "trailing-bytes": Rule(
        "warning",
        "DL4J loads the first batch of a file, and ignores the rest without a word.",
        "Save each batch to a file of its own.",
    ),
    "ends-epoch": Rule(
        "error",
        "DL4J loads it as an empty DataSet, and fit ends the epoch there without a word.",
        "Check the path, and keep such files away from the batches.",
    ),
    "stray-entry": Rule(
        None,
        "ExistingMiniBatchDataSetIterator counts it as a batch and throws FileNotFoundException at the epoch's end. "
        "FileDataSetIterator loads every file unless it is given an extension.",
        "Keep nothing but batches in the folder.",
    ),
    "batch-numbering": Rule(
        "error",
        "ExistingMiniBatchDataSetIterator throws FileNotFoundException, or fit hangs.",
        "Name the files dataset-0.bin, dataset-1.bin and so on, with no number left out and no leading zeros.",
    ),
    "no-batches": Rule(
        "error",
        "ExistingMiniBatchDataSetIterator trains on nothing; FileDataSetIterator throws 'Root directory is empty'.",
        "Check the path, and the step that should have written the batches.",
    ),
    # Shapes and types
    "no-data": Rule(
        "error",
        "fit throws, as in 'Invalid input: length 0', or learns nothing from the batch.",
        "Leave out batches that have no features, no examples or no steps.",
    ),
    "no-labels": Rule(
        None,
        "fit throws 'No labels found', and merge 'Cannot merge labels'.",
        "Give every batch its labels, unless the data is only for prediction.",
    ),
    "example-counts": Rule(
        "error",
        "fit throws 'Labels and preOutput must have equal shapes', and shuffle can kill the JVM.",
        "Make axis 0 count the same examples in every array.",
    ),
    "flat-labels": Rule(
        None,
        "fit throws 'Labels and preOutput must have equal shapes'. Only M2.1's sparse loss takes such labels.",
        "Use DataSet.from_classes for classes, or reshape(-1, 1) for one value each.",
    ),
    "unmergeable-rank": Rule(
        "warning",
        "merge, and every iterator that re-batches, throws 'rank must be in range 2 to'.",
        "Reshape to between 2 and 4 axes, or save batches of the size that training uses.",
    ),
    "sequence-lengths": Rule(
        None,
        "RnnOutputLayer throws 'Sequence lengths do not match', unless the network changes the length to suit.",
        "Pad features and labels to one length and mask them, as sequences.pad does.",
    ),
    "features-mask-shape": Rule(
        None,
        "Dense, convolution, pooling and last-step layers throw, and so do normalizers. A plain LSTM ignores the mask.",
        "Use [examples, steps] for sequences, [examples, 1] for rows and [examples, 1, 1, 1] for images.",
    ),
    "labels-mask-shape": Rule(
        "error",
        "The output layer throws, as in 'Invalid mask array' or 'Mismatched shapes', or masks the wrong labels.",
        "Use [examples, steps] for sequences of labels, and [examples, 1] or no mask for one label each. "
        "A mask for each output needs the channels first.",
    ),
    "per-output-mask": Rule(
        None,
        "With softmax, fit throws 'Per output masking for MCXENT + softmax: not supported'.",
        "Mask whole steps or examples. Leave out a mask of shape [1, 1].",
    ),
    "example-mask": Rule(
        "warning",
        "merge, and every iterator that re-batches, widens the mask to the labels' shape, which softmax refuses.",
        "Drop the masked examples and the mask, or save batches of the size that training uses.",
    ),
    "mask-count": Rule(
        "error",
        "fit throws 'Invalid number of feature mask arrays', or the same of label masks.",
        "Give each array a mask or None. Saving with this library puts ones in place of None.",
    ),
    "null-mask-marker": Rule(
        "error",
        "A fresh JVM takes the -1 for a real mask: dense layers train wrongly without a word, and others throw.",
        "Load and save the file with this library, which writes ones in its place.",
    ),
    "mask-type": Rule(
        "warning",
        "Normalizers throw 'Op.X must have same data type'.",
        "Give all arrays one type with astype('float32').",
    ),
    "integer-type": Rule(
        None,
        "Normalizers scale the integers in place, which cuts off every fraction. 0.9.1 takes integers only as ids.",
        "Cast with astype('float32').",
    ),
    "swapped-axes": Rule(
        None,
        "The first layer throws, as in 'Received input with size(1)', or reads steps as channels if they are as many. "
        "Normalizers refuse masked data with the channels last.",
        "Move the channels, with sequences.to_ncw or to_nwc for sequences, or state the layout if it is meant.",
    ),
    "square-sequences": Rule(
        "warning",
        "DL4J trains whichever way round the axes are, so it cannot notice a swap.",
        "Make sure of the layout, and state it to silence this.",
    ),
    # Values
    "not-finite": Rule(
        "error",
        "The weights are NaN after one step, even if the value is masked. The first score can still look fine.",
        "Fill in or drop the values. For missing labels use sequences.mask_missing_labels.",
    ),
    "float32-overflow": Rule(
        None,
        "A float32 network reads the value as infinity, and its weights are NaN after one step.",
        "Scale the values, or replace the placeholder that they stand for.",
    ),
    "rounded-ids": Rule(
        "warning",
        "Neighbouring ids have become one, so an embedding looks up the wrong row.",
        "Number the ids from 0 with none left out, or keep them as int32.",
    ),
    "mask-values": Rule(
        "warning",
        "DL4J uses them as weights, and negative ones give a negative score. Fractions can crash a normalizer.",
        "Use 1 for real steps and 0 for padding.",
    ),
    "label-values": Rule(
        None,
        "DL4J trains on them as they are, towards outputs that the network cannot give.",
        "Use one-hot labels for softmax, 0 to 1 for binary outputs, and ids from 0 for the sparse loss.",
    ),
    "constant-column": Rule(
        "warning",
        "A min-max normalizer that Java fits turns it into NaN, and a standardizer can turn it into noise.",
        "Drop the column, or fit the normalizer with dl4j_dataset.normalizers, which makes it 0.",
    ),
    "one-class": Rule(
        "warning",
        "The network learns to give that class for any input, and evaluate calls that perfect. "
        "Softmax with one output is refused.",
        "Train on two classes or more. For a file that holds only some of the classes, name them all with --classes.",
    ),
    "class-imbalance": Rule(
        "warning",
        "The network can learn never to give the rare class, while evaluate reports a high accuracy.",
        "Weight the classes in the loss or balance the training data, and judge by each class's recall.",
    ),
    # Padding and masks
    "empty-sequence": Rule(
        None,
        "LastTimeStep throws 'is entirely masked out'. Max, average and p-norm pooling make the weights NaN.",
        "Drop the examples that have no real step.",
    ),
    "unlabelled-sequence": Rule(
        "warning",
        "LabelLastTimeStepPreProcessor throws 'is entirely masked out'. Elsewhere the example teaches nothing.",
        "Drop the examples that have no label.",
    ),
    "left-padding": Rule(
        "warning",
        "An LSTM reads the padding, whatever the mask says, so its result depends on how much there is.",
        "Use sequences.move_padding_right. DataVec's ALIGN_END is not left padding.",
    ),
    "mask-gap": Rule(
        "warning",
        "A plain LSTM reads the masked steps. SimpleRnn and LastTimeStep forget all that came before them.",
        "Remove or fill in those steps, so that the padding is all at the end.",
    ),
    "label-on-padding": Rule(
        "warning",
        "The network learns the label from its state after the padding. Only one-to-many data should do that.",
        "Put the label at the last real step, as sequences.pad does, and mask the rest.",
    ),
    "label-at-start": Rule(
        "warning",
        "The network must tell the label from the first step alone, and learns little.",
        "Put the label at the last real step: align_labels='end' here, ALIGN_END in Java.",
    ),
    "labels-mask-missing": Rule(
        "warning",
        "The filler steps count in the gradient and in evaluation, even with a features mask.",
        "Add a labels mask, as sequences.pad does.",
    ),
    "features-mask-missing": Rule(
        "warning",
        "Last-step and pooling layers read the padding as data.",
        "Add a features mask from the true lengths, with sequences.from_padded or mask_from_lengths.",
    ),
    "padding-not-zero": Rule(
        "warning",
        "Convolution1D reads the padding next to the last real step, whatever the mask says.",
        "Pad with 0, and set the padding to 0 again after scaling.",
    ),
    "much-padding": Rule(
        "warning",
        "DL4J computes a padded step like a real one, so each epoch takes longer than it needs to.",
        "Write the batches with --by-length or by_length=True, or feed them with Batches.byLength() in Java.",
    ),
    # Between batches, and between splits
    "shapes-differ": Rule(
        None,
        "merge throws, and a network that needs one size throws on the batches of the other.",
        "Make all batches with the same columns and the same list of classes.",
    ),
    "types-differ": Rule(
        "warning",
        "merge, and every iterator that re-batches, throws 'Op [concat] execution failed'.",
        "Save every batch as float32.",
    ),
    "channels-last-lengths": Rule(
        "warning",
        "merge takes axis 2 for time, so every iterator that re-batches throws 'Cannot merge time series'.",
        "Pad all batches to one length, or do not let Java re-batch them.",
    ),
    "class-order": Rule(
        "error",
        "DL4J goes by position and ignores the names, so it learns or scores the wrong classes.",
        "Pass one list of classes wherever labels are made.",
    ),
    "one-class-batches": Rule(
        "warning",
        "Each step pulls the network towards one class, and accuracy suffers.",
        "Shuffle the examples before they are cut into batches, as dl4j_dataset.shuffle does.",
    ),
    "test-leak": Rule(
        "warning",
        "evaluate reports a better accuracy than new data would get.",
        "Remove duplicates, and split once, before any reshuffling.",
    ),
    "unseen-class": Rule(
        "warning",
        "The network never learns to give that class, so evaluate counts every such example as wrong.",
        "Split with --stratify, or add training examples of the class.",
    ),
    "test-shapes-differ": Rule(
        None,
        "evaluate throws, as in 'Predictions and labels arrays are not same shape'.",
        "Make both parts with the same columns and the same list of classes.",
    ),
    # CSV sequences
    "csv-missing-file": Rule(
        "error",
        "NumberedFileInputSplit's reader throws FileNotFoundException.",
        "Number the files consecutively, and give each features file a labels file of the same name.",
    ),
    "csv-empty": Rule(
        "error",
        "The iterator throws 'zero-length sequence', or gives an example that is masked out entirely.",
        "Remove the sequence, and number the rest consecutively.",
    ),
    "csv-not-a-number": Rule(
        "error",
        "The iterator throws NumberFormatException.",
        "Use plain numbers between commas, with no quotes, empty cells or blank lines. If Java skips a header, say so: "
        "--skip-rows 1.",
    ),
    "csv-class": Rule(
        "error",
        "The iterator throws 'Cannot convert sequence writables to one-hot' or NumberFormatException.",
        "Write classes as whole numbers from 0, with no point and no spaces, and give Java their true number.",
    ),
    "csv-widths": Rule(
        "error",
        "The iterator fills missing columns with 0 and writes extra ones over other values, or throws.",
        "Give every line of every file the same columns.",
    ),
    "csv-lengths": Rule(
        None,
        "With two readers the default alignment throws 'Alignment mode is set to EQUAL_LENGTH', or misplaces values.",
        "Pass AlignmentMode.ALIGN_END in Java, and --align-labels end here.",
    ),
    # The model
    "array-count": Rule(
        "error",
        "fit throws, as in 'Invalid input array' or 'multiple inputs or outputs using a DataSet'.",
        "Use a MultiDataSet with one array for each input and output, in the network's order.",
    ),
    "input-rank": Rule(
        "error",
        "The layer throws, as in '3D input expected to RNN layer' or 'Input that is not a matrix'.",
        "Reshape the features, or call setInputType in Java so that a preprocessor does.",
    ),
    "input-size": Rule(
        "error",
        "The layer throws, as in 'does not match layer input size' or 'Received input with size(1)'.",
        "Look for an extra or a missing column, or change the network's nIn or input type.",
    ),
    "label-rank": Rule(
        "error",
        "fit throws 'Expected rank 3 labels array' or 'Labels and preOutput must have equal shapes'.",
        "Use sequences.labels_to_3d for RnnOutputLayer, and labels_to_2d for OutputLayer.",
    ),
    "output-size": Rule(
        "error",
        "fit throws 'Labels and preOutput must have equal shapes' or 'Labels for LossSparseMCXENT'.",
        "Make one-hot labels with nOut classes, or one column of ids for the sparse loss, or change nOut.",
    ),
    "steps-into-output": Rule(
        "error",
        "fit throws 'Labels and preOutput must have equal shapes', because the layer gives a row for every step.",
        "Change the network: wrap the recurrent layer in LastTimeStep, add pooling, or use RnnOutputLayer.",
    ),
    "rnn-format-unset": Rule(
        "error",
        "fit throws 'Sequence lengths do not match' on correct data.",
        "Change the network: call setInputType, or dataFormat(RNNFormat.NCW) on the output layer.",
    ),
    "bidirectional-last-step": Rule(
        "error",
        "fit throws 'cannot get size of dimension 2' on correct data. output works.",
        "To train, change the network: put Bidirectional inside LastTimeStep. To predict, change nothing.",
    ),
    "not-scaled": Rule(
        "warning",
        "DL4J never applies the zip's normalizer by itself, so the network gets other values than it learnt from.",
        "In Java, pass ModelSerializer.restoreNormalizerFromFile(zip) to setPreProcessor. "
        "Or scale the data: convert --normalize model.zip.",
    ),
    "other-recipe": Rule(
        "warning",
        "DL4J goes by position, so the network gets other categories or another scale than it learnt, without a word.",
        "To test the network, prepare the data with convert --recipe model.zip. "
        "If you train it anew, store the new recipe with recipe.addToModel.",
    ),
    "truncated-bptt": Rule(
        "error",
        "DL4J logs a warning, skips the batch and learns nothing.",
        "Give features and labels three axes and one length; token ids as [examples, 1, steps].",
    ),
    "unlabelled-pieces": Rule(
        "warning",
        "Truncated BPTT passes no gradient from one piece to the one before, so nothing is learnt from those steps.",
        "Raise tBPTTLength, use standard backpropagation with shorter sequences, or label more steps.",
    ),
    "keras-padding": Rule(
        "warning",
        "An imported Keras network gives other answers than it did in Keras.",
        "With mask_zero, pad on the right and give a mask. Without it, pad as in training and give none.",
    ),
    "embedding-range": Rule(
        "error",
        "The layer throws 'Invalid index for embedding layer', even for an id in the padding.",
        "Number the ids from 0, pad with a valid id, or raise the layer's nIn.",
    ),
    "fractional-ids": Rule(
        "warning",
        "The embedding cuts off the fraction without a word.",
        "Do not normalize ids.",
    ),
    # New rows against a recipe
    "far-values": Rule(
        None,
        "The network gets inputs unlike any that it learnt from, and answers as confidently as ever.",
        "Look for another unit, or a code for missing values. If the values are right, train again with such rows.",
    ),
    "shifted": Rule(
        "warning",
        "Nothing is thrown, but the scores of the test part no longer say how good the answers are.",
        "Find out what changed at the source. If the change is real, evaluate on new rows, and train again.",
    ),
    "more-gaps": Rule(
        "warning",
        "The network gets the fill in place of the values, or the rows are dropped, so it answers from less.",
        "Find out why the source leaves them out.",
    ),
    "new-categories": Rule(
        "warning",
        "All new categories look the same to the network, which has learnt nothing about them.",
        "Spell them as in training, or train again with such rows.",
    ),
    "refused-rows": Rule(
        "error",
        "Java's Recipe throws for such rows, and convert --recipe stops.",
        "Correct the rows, or train again with a recipe that takes them.",
    ),
    "no-profile": Rule(
        "warning",
        "Values in another unit reach the network without a word.",
        "Fit the recipe on the training table again. Recipes of images, arrays and texts alone have no profile.",
    ),
}
