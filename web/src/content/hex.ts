/** Bytes in rows: their offset, their values, and the ASCII among them. */
export function hexRows(bytes: Uint8Array, offset: number, width: number): [string, string, string][] {
  return Array.from({ length: Math.ceil(bytes.length / width) }, (_, row) => {
    const some = [...bytes.subarray(row * width, (row + 1) * width)];
    return [
      (offset + row * width).toString(16).padStart(8, "0"),
      some
        .map((byte) => byte.toString(16).padStart(2, "0"))
        .join(" ")
        .padEnd(width * 3 - 1),
      some.map((byte) => (byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : "·")).join(""),
    ];
  });
}
