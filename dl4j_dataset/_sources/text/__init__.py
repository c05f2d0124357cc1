"""Files of text: their encoding, their lines, and the formats that have a row on each line."""
