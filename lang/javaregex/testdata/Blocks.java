// Writes blocks.txt. From the package's folder: java testdata/Blocks.java > blocks.txt
class Blocks {
    public static void main(String[] args) {
        System.out.println("# Unicode blocks: first, last, name. Written by testdata/Blocks.java on Java " + Runtime.version().feature() + ".");
        for (int first = 0, last = 0; first <= Character.MAX_CODE_POINT; first = ++last) {
            var block = Character.UnicodeBlock.of(first);
            while (last < Character.MAX_CODE_POINT && Character.UnicodeBlock.of(last + 1) == block) last++;
            if (block != null) System.out.printf("%X %X %s\n", first, last, block);
        }
    }
}
