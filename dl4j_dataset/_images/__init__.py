"""The one home of pixel decoding: from a path, a URL or bytes to [height, width, channels].

Pillow and OpenCV are imported on use, and none of their settings is changed.
"""

from dl4j_dataset._images.cifar import Cifar, cifar_files, cifar_names, is_cifar_name, read_cifar
from dl4j_dataset._images.decoder import Decoder, Decoding, colour_of
from dl4j_dataset._images.folders import EXTENSIONS, ImageFolder, holds_images, java_order, list_images
from dl4j_dataset._images.opening import MOST_PIXELS, Header, ImageSource, header_of
from dl4j_dataset._images.settling import background_for, masks_are_upright
from dl4j_dataset._images.with_opencv import decode_rgb

__all__ = [
    "EXTENSIONS",
    "MOST_PIXELS",
    "Cifar",
    "Decoder",
    "Decoding",
    "Header",
    "ImageFolder",
    "ImageSource",
    "background_for",
    "cifar_files",
    "cifar_names",
    "colour_of",
    "decode_rgb",
    "header_of",
    "holds_images",
    "is_cifar_name",
    "java_order",
    "list_images",
    "masks_are_upright",
    "read_cifar",
]
