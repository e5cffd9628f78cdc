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
  private Handle handle;
  private long room;
  private long roomBytes;

  Kernel(Job job) {
    this.job = job;
  }

  /** The result's bytes, or null. */
  synchronized byte[] compute(UnsafeRow row) {
    long bound = bound();
    int size = row.getSizeInBytes();
    if (size > roomBytes) {
      roomBytes = 0;
      int wanted = (int) Math.min(2L * size, Integer.MAX_VALUE);
      room = Native.room(bound, wanted);
      roomBytes = wanted;
    }
    Platform.copyMemory(row.getBaseObject(), row.getBaseOffset(), null, room, size);
    return copied(Native.compute(bound, size));
  }

  /** That many results, each after its size. */
  synchronized byte[] generate(int rows) {
    return copied(Native.generate(bound(), rows));
  }

  private static byte[] copied(long address) {
    int size = Platform.getInt(null, address);
    if (size < 0) {
      return null;
    }
    byte[] bytes = new byte[size];
    Platform.copyMemory(null, address + Results.HEADER, bytes, Platform.BYTE_ARRAY_OFFSET, size);
    return bytes;
  }

  private long bound() {
    if (handle == null) {
      bind();
    }
    return handle.pointer;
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
