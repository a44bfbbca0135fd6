package support;

import java.io.ByteArrayOutputStream;

/** A piece of a class file. If it is the body of a table, it also counts its items. */
public final class Bytes extends ByteArrayOutputStream {
    int items;

    public Bytes u1(int value) {
        write(value);
        return this;
    }

    public Bytes u2(int value) {
        return u1(value >> 8).u1(value);
    }

    public Bytes u4(int value) {
        return u2(value >> 16).u2(value);
    }

    public Bytes add(Bytes other) {
        writeBytes(other.toByteArray());
        return this;
    }

    /** Starts another item. */
    public Bytes item() {
        items++;
        return this;
    }

    /** Adds the other's items, after their number. */
    public Bytes table(Bytes other) {
        return u2(other.items).add(other);
    }
}
