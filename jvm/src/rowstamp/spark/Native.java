package rowstamp.spark;

/** The engine's entry points, in bindings/jni. They work after {@link Library#load}. */
final class Native {
  private Native() {}

  /** Binds the methods below, in this class or in another class loader's copy of it. */
  static native void serve(Class<?> copy);

  /** Answers a question of request.rs. */
  static native String[] ask(String question);

  /** Binds a job, and gives its handle. A handle serves one thread at a time. */
  static native long open(String job);

  /** The address of space for rows of that many bytes. */
  static native long room(long handle, int bytes);

  /** The address of the result for the row in that space. */
  static native long compute(long handle, int bytes);

  /** The address of what runner.rs says of each output's results. They last until the next call. */
  static native long computeAll(long handle, int bytes, int rows);

  static native void close(long handle);

  /** Hands back this process's snowflake workers, so that the next one need not wait for them. */
  static native void releaseWorkers();
}
