package rowstamp.spark;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/**
 * A job that the engine has bound, and the only owner of native memory.
 *
 * <p>It is bound at its first use, and freed when that task ends in any way. Another thread of the
 * task may still be using it then, hence the lock. One that no task owns is freed once it has been
 * collected.
 */
final class Kernel {
  private static final Set<Handle> OPEN = ConcurrentHashMap.newKeySet();
  private static final ReferenceQueue<Kernel> COLLECTED = new ReferenceQueue<>();

  private final Job job;
  private final boolean mayOverwrite;
  private final byte[][] outputs;
  private Handle handle;
  private long room;
  private int roomBytes;

  /** To write many results over the last ones is quicker, but only safe if nothing keeps those. */
  Kernel(Job job, boolean mayOverwrite) {
    this.job = job;
    this.mayOverwrite = mayOverwrite;
    outputs = new byte[job.outputs][];
  }

  /** The result's bytes, or null. */
  synchronized byte[] compute(UnsafeRow row) {
    int size = row.getSizeInBytes();
    return copied(Native.compute(given(row.getBaseObject(), row.getBaseOffset(), size), size));
  }

  /**
   * Each output's results for the rows in the first bytes of a {@link RowBlock}. They follow the
   * size that all of them have, or -1.
   */
  synchronized byte[][] computeAll(byte[] block, int size, int rows) {
    TaskContext task = TaskContext.get();
    if (task != null) {
      task.killTaskIfInterrupted();
    }
    long address = Native.computeAll(given(block, Platform.BYTE_ARRAY_OFFSET, size), size, rows);
    for (int at = 0; at < outputs.length; at++, address += 3 * Long.BYTES) {
      long from = Platform.getLong(null, address);
      int bytes = Math.toIntExact(Results.HEADER + Platform.getLong(null, address + 8));
      if (!mayOverwrite || outputs[at] == null || outputs[at].length != bytes) {
        outputs[at] = new byte[bytes];
      }
      long to = Platform.BYTE_ARRAY_OFFSET;
      Platform.putLong(outputs[at], to, Platform.getLong(null, address + 16));
      copy(null, from, outputs[at], to + Results.HEADER, bytes - Results.HEADER);
    }
    return outputs;
  }

  /** Copies rows to the engine, and gives its handle. */
  private long given(Object base, long offset, int size) {
    if (handle == null) {
      bind();
    }
    if (size > roomBytes) {
      roomBytes = 0;
      int wanted = (int) Math.min(2L * size, Integer.MAX_VALUE);
      room = Native.room(handle.pointer, wanted);
      roomBytes = wanted;
    }
    copy(base, offset, null, room, size);
    return handle.pointer;
  }

  private static byte[] copied(long address) {
    int size = Platform.getInt(null, address);
    if (size < 0) {
      return null;
    }
    byte[] bytes = new byte[size];
    copy(null, address + Results.HEADER, bytes, Platform.BYTE_ARRAY_OFFSET, size);
    return bytes;
  }

  /** Most rows and results are a few words long, and a loop then takes less time than a call. */
  static void copy(Object from, long fromAt, Object to, long toAt, int size) {
    if (size > 128 || size < 8) {
      Platform.copyMemory(from, fromAt, to, toAt, size);
      return;
    }
    for (int at = 0; at < size - 8; at += 8) {
      Platform.putLong(to, toAt + at, Platform.getLong(from, fromAt + at));
    }
    Platform.putLong(to, toAt + size - 8, Platform.getLong(from, fromAt + size - 8));
  }

  private void bind() {
    for (Reference<?> lost = COLLECTED.poll(); lost != null; lost = COLLECTED.poll()) {
      ((Handle) lost).close();
    }
    TaskContext task = TaskContext.get();
    // First, as a task that has ended calls a new listener at once.
    if (task != null) {
      task.addTaskCompletionListener(ended -> release());
    }
    handle = new Handle(this, job.open(task));
    OPEN.add(handle);
    roomBytes = 0;
  }

  private synchronized void release() {
    if (handle != null) {
      handle.close();
      handle = null;
    }
  }

  private static final class Handle extends PhantomReference<Kernel> {
    final long pointer;

    Handle(Kernel owner, long pointer) {
      super(owner, COLLECTED);
      this.pointer = pointer;
    }

    void close() {
      if (OPEN.remove(this)) {
        Native.close(pointer);
      }
    }
  }
}
