package dl4jdataset;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What Java's readers ignore in an image file: which way is up, and a JPEG's colour coding. */
final class ImageHeader {
    private static final int ORIENTATION_TAG = 274;
    private static final String EXIF = "Exif\0\0";
    private static final Pattern IN_XMP = Pattern.compile("tiff:Orientation(?:=\"|>)([1-8])");

    final boolean isJpeg;
    private final byte[] file;
    private int inExif; // or 0
    private int inXmp;
    private boolean isJfif;
    private int adobeTransform = -1;
    private boolean namesRgb;

    ImageHeader(byte[] file) {
        this.file = file;
        isJpeg = has(0, "\u00ff\u00d8\u00ff");
        try {
            if (isJpeg) {
                readSegments();
            } else if (has(0, "\u0089PNG")) {
                readChunks(8, true);
            } else if (has(0, "RIFF")) {
                readChunks(12, false);
            } else {
                readTiff(0, file.length);
            }
        } catch (IndexOutOfBoundsException damaged) {
            inXmp = 0; // whether the pixels can be read is the decoder's to say
        }
    }

    /** From 1 to 8 as in EXIF, or 0 if the file does not say. */
    int orientation() {
        return inExif == 0 ? inXmp : inExif;
    }

    /** Whether a JPEG's first three components are luminance and chrominance, by the rules of libjpeg. */
    boolean isYcc(int components) {
        if (components == 4) {
            return adobeTransform > 0;
        }
        return isJfif || (adobeTransform < 0 ? !namesRgb : adobeTransform > 0);
    }

    /** Whether the file has these bytes, given as characters, at this place. */
    boolean has(int start, String text) {
        return start + text.length() <= file.length
                && text.equals(new String(file, start, text.length(), StandardCharsets.ISO_8859_1));
    }

    private void readSegments() {
        int at = 2;
        while (file[at] == (byte) 0xFF && file[at + 1] != (byte) 0xDA) { // up to the first scan
            int marker = file[at + 1] & 0xFF;
            if (marker == 0xFF) { // a byte of padding
                at++;
            } else {
                int length = Math.max(2, ByteBuffer.wrap(file).getChar(at + 2));
                readSegment(marker, at + 4, length - 2);
                at += 2 + length;
            }
        }
    }

    private void readSegment(int marker, int start, int length) {
        if (marker == 0xE0) {
            isJfif |= has(start, "JFIF\0");
        } else if (marker == 0xE1 && has(start, EXIF)) {
            readTiff(start, length);
        } else if (marker == 0xE1) {
            readXmp(start, length);
        } else if (marker == 0xEE && has(start, "Adobe") && length >= 12) {
            adobeTransform = file[start + 11] & 0xFF;
        } else if (0xC0 <= marker && marker <= 0xC2 && length >= 15) {
            namesRgb = has(start + 6, "R") && has(start + 9, "G") && has(start + 12, "B");
        }
    }

    /** A chunk of PNG has its length first and a checksum last. One of WebP has its name first, and an even length. */
    private void readChunks(int first, boolean isPng) {
        ByteBuffer numbers = ByteBuffer.wrap(file).order(isPng ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        int at = first;
        while (at + 8 <= file.length) {
            int length = numbers.getInt(isPng ? at : at + 4);
            int name = isPng ? at + 4 : at;
            if (length < 0 || length > file.length - at - 8) {
                return;
            }
            if (has(name, "eXIf") || has(name, "EXIF")) {
                readTiff(at + 8, length);
            } else if (has(name, "iTXt") || has(name, "XMP ")) {
                readXmp(at + 8, length);
            }
            at += 8 + length + (isPng ? 4 : length % 2);
        }
    }

    /** EXIF has the form of a TIFF file, whose first directory holds the orientation. */
    private void readTiff(int start, int length) {
        int skipped = has(start, EXIF) ? EXIF.length() : 0;
        boolean isLittleEndian = has(start + skipped, "II*");
        if (inExif != 0 || !(isLittleEndian || has(start + skipped, "MM\0*"))) {
            return;
        }
        ByteBuffer tiff = ByteBuffer.wrap(file, start + skipped, length - skipped).slice()
                .order(isLittleEndian ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
        int directory = tiff.getInt(4);
        for (int entry = 0; entry < tiff.getChar(directory); entry++) {
            int at = directory + 2 + 12 * entry;
            if (tiff.getChar(at) == ORIENTATION_TAG) {
                boolean isLong = tiff.getChar(at + 2) == 4;
                inExif = isLong ? tiff.getInt(at + 8) : tiff.getChar(at + 8);
            }
        }
    }

    private void readXmp(int start, int length) {
        Matcher found = IN_XMP.matcher(new String(file, start, length, StandardCharsets.ISO_8859_1));
        if (found.find()) {
            inXmp = Integer.parseInt(found.group(1));
        }
    }
}
