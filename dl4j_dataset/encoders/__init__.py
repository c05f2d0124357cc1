"""Encoders say how a column becomes numbers. A `Recipe` has one for each column.

An encoder is frozen. Fitting a recipe gives new ones, with what they learnt from the training data filled in.
"""

from dl4j_dataset.encoders._array import Array
from dl4j_dataset.encoders._base import Encoder, Prediction
from dl4j_dataset.encoders._categories import Category, Classes, Tags
from dl4j_dataset.encoders._ids import Ids
from dl4j_dataset.encoders._image import Image
from dl4j_dataset.encoders._number import Number
from dl4j_dataset.encoders._text import Text
from dl4j_dataset.encoders._time import Time

__all__ = ["Array", "Category", "Classes", "Encoder", "Ids", "Image", "Number", "Prediction", "Tags", "Text", "Time"]
