"""Small image files of every kind, as bytes. The name of each ends in its extension."""

import io
import struct
import zlib
from functools import cache

import cv2
import numpy as np
from PIL import Image

HEIGHT, WIDTH = 37, 53
XMP = b"http://ns.adobe.com/xap/1.0/\0<x/>"


def noise(channels, dtype=np.uint8, shape=(HEIGHT, WIDTH)):
    values = np.random.default_rng(channels).integers(0, np.iinfo(dtype).max + 1, (*shape, channels), dtype)
    return values[..., 0] if channels == 1 else values


def saved(image, kind="PNG", **options):
    stream = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(stream, kind, **options)
    return stream.getvalue()


def encoded(pixels, extension, *options):
    """For what Pillow cannot write. The pixels are BGR."""
    return cv2.imencode(extension, pixels, list(options))[1].tobytes()


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def png(width, height, bits, colour_type, rows, *chunks):
    """A PNG of rows of packed bytes, with further chunks as (name, data) before them."""
    packer = zlib.compressobj(1)
    data = b"".join(packer.compress(b"\0" + row) for row in rows) + packer.flush()
    header = struct.pack(">2I5B", width, height, bits, colour_type, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        for name, body in [(b"IHDR", header), *chunks, (b"IDAT", data), (b"IEND", b"")]
    )


def with_segments(jpeg, *segments):
    """With these APP1 segments first."""
    return jpeg[:2] + b"".join(b"\xff\xe1" + struct.pack(">H", len(each) + 2) + each for each in segments) + jpeg[2:]


def tiff(pixels, tags):
    """One uncompressed strip of little-endian pixels. `tags` are by number, and replace the usual ones."""
    height, width, channels = np.atleast_3d(pixels).shape
    usual = {256: width, 257: height, 258: 8 * pixels.itemsize, 259: 1, 262: 1 + (channels > 1), 273: 8, 277: channels}
    entries = sorted({**usual, 278: height, 279: pixels.nbytes, **tags}.items())
    directory = b"".join(struct.pack("<2H2I", tag, 4, 1, value) for tag, value in entries)
    start = struct.pack("<2sHI", b"II", 42, 8 + pixels.nbytes)
    return start + pixels.tobytes() + struct.pack("<H", len(entries)) + directory + bytes(4)


def bmp_of_masks(*masks):
    """32 bits to a pixel, with the bits of red, green, blue and alpha."""
    header = struct.pack("<I2i2H6I4I", 124, WIDTH, HEIGHT, 1, 32, 3, 0, 0, 0, 0, 0, *masks) + bytes(68)
    return struct.pack("<2s3I", b"BM", 138 + 4 * WIDTH * HEIGHT, 0, 138) + header + noise(4).tobytes()


def cifar(pixels, labels, coarse_labels=None):
    """`pixels` are [examples, 32, 32, 3]."""
    columns = [labels] if coarse_labels is None else [coarse_labels, labels]
    return np.column_stack([*columns, pixels.transpose(0, 3, 1, 2).reshape(len(pixels), -1)]).astype("u1").tobytes()


@cache
def specimens():
    gray, colour, alpha = (Image.fromarray(noise(channels)) for channels in (1, 3, 4))
    palette, few, bits = colour.quantize(200), colour.quantize(13), gray.convert("1")
    deep = noise(1, np.uint16)
    fractions = (deep / 65535).astype(np.float32)
    files = {
        "gray.jpg": saved(gray, "JPEG"),
        "colour.jpg": saved(colour, "JPEG"),
        "progressive.jpg": saved(colour, "JPEG", progressive=True),
        "full-chroma.jpg": saved(colour, "JPEG", subsampling="4:4:4", quality=98),
        "half-chroma.jpg": saved(colour, "JPEG", subsampling="4:2:2"),
        "tall-chroma.jpg": encoded(noise(3), ".jpg", cv2.IMWRITE_JPEG_SAMPLING_FACTOR, 0x121111),
        "quarter-chroma.jpg": encoded(noise(3), ".jpg", cv2.IMWRITE_JPEG_SAMPLING_FACTOR, 0x411111),
        "restarts.jpg": encoded(noise(3), ".jpg", cv2.IMWRITE_JPEG_RST_INTERVAL, 2),
        "cmyk.jpg": saved(colour.convert("CMYK"), "JPEG"),
        "preview.jpg": saved(colour, "MPO", save_all=True, append_images=[colour.rotate(180)]),
        "exif-then-xmp.jpg": with_segments(saved(colour, "JPEG"), turned(6).tobytes(), XMP),
        "xmp-then-exif.jpg": with_segments(saved(colour, "JPEG"), XMP, turned(6).tobytes()),
        "bits.png": saved(bits),
        "gray-2-bits.png": png(WIDTH, HEIGHT, 2, 0, [row[:14].tobytes() for row in noise(1)]),
        "gray.png": saved(gray),
        "gray-key.png": saved(gray, transparency=int(noise(1)[0, 0])),
        "gray-alpha.png": saved(noise(2)),
        "colour.png": saved(colour),
        "colour-key.png": saved(colour, transparency=tuple(noise(3)[0, 0].tolist())),
        "gamma.png": png(WIDTH, HEIGHT, 8, 2, map(bytes, noise(3)), (b"gAMA", struct.pack(">I", 70000))),
        "alpha.png": saved(alpha),
        "palette.png": saved(palette),
        "palette-4-bits.png": saved(few, bits=4),
        "palette-gray.png": saved(gray.convert("P")),
        "palette-alpha.png": saved(palette, transparency=bytes(range(200))),
        "deep-gray.png": saved(deep),
        "deep-gray-alpha.png": png(WIDTH, HEIGHT, 16, 4, map(bytes, noise(2, np.uint16))),
        "deep-colour.png": encoded(noise(3, np.uint16), ".png"),
        "deep-alpha.png": encoded(noise(4, np.uint16), ".png"),
        "frames.png": saved(colour, save_all=True, append_images=[colour.rotate(180)]),
        "cover.png": saved(colour, save_all=True, default_image=True, append_images=[colour.rotate(180), colour]),
        "bits.bmp": saved(bits, "BMP"),
        "gray.bmp": saved(gray, "BMP"),
        "colour.bmp": saved(colour, "BMP"),
        "alpha.bmp": saved(alpha, "BMP"),
        "bit-fields.bmp": encoded(noise(4), ".bmp"),
        "reversed.bmp": bmp_of_masks(0xFF, 0xFF00, 0xFF0000, 0xFF000000),
        "palette.bmp": saved(palette, "BMP"),
        "gray.gif": saved(gray, "GIF"),
        "palette.gif": saved(palette, "GIF"),
        "palette-alpha.gif": saved(palette, "GIF", transparency=3),
        "bits.tif": saved(bits, "TIFF"),
        "gray.tif": saved(gray, "TIFF"),
        "gray-alpha.tif": saved(noise(2), "TIFF"),
        "colour.tif": saved(colour, "TIFF"),
        "lzw.tif": saved(colour, "TIFF", compression="tiff_lzw"),
        "jpeg.tif": saved(colour, "TIFF", compression="jpeg"),
        "alpha.tif": saved(alpha, "TIFF"),
        "cmyk.tif": saved(colour.convert("CMYK"), "TIFF"),
        "palette.tif": saved(palette, "TIFF"),
        "deep-gray.tif": saved(deep, "TIFF"),
        "deep-colour.tif": encoded(noise(3, np.uint16), ".tif"),
        "integers.tif": saved(deep.astype(np.int32), "TIFF"),
        "signed.tif": tiff(deep.astype("<i2"), {339: 2}),
        "white-is-zero.tif": tiff(noise(1), {262: 0}),
        "fractions.tif": saved(fractions, "TIFF"),
        "frames.tif": saved(colour, "TIFF", save_all=True, append_images=[colour.rotate(180)]),
        "lossy.webp": saved(colour, "WEBP"),
        "lossless.webp": saved(colour, "WEBP", lossless=True),
        "alpha.webp": saved(alpha, "WEBP", lossless=True),
        "frames.webp": saved(colour, "WEBP", save_all=True, append_images=[colour.rotate(180)]),
        "bits.pbm": saved(bits, "PPM"),
        "gray.pgm": saved(gray, "PPM"),
        "dim.pgm": b"P5 %d %d 100\n" % (WIDTH, HEIGHT) + (noise(1) % 101).tobytes(),
        "text.pgm": encoded(noise(1), ".pgm", cv2.IMWRITE_PXM_BINARY, 0),
        "deep-gray.pgm": encoded(deep, ".pgm"),
        "colour.ppm": saved(colour, "PPM"),
        "deep-colour.ppm": encoded(noise(3, np.uint16), ".ppm"),
    }
    for extension, kind in {"jpg": "JPEG", "png": "PNG", "tif": "TIFF", "webp": "WEBP"}.items():
        for orientation in range(1, 9):
            files[f"turned-{orientation}.{extension}"] = saved(colour, kind, exif=turned(orientation))
    return files
