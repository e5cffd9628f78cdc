package rowstamp.spark;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.net.JarURLConnection;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;

/**
 * Loads the native library from the jar, once in a JVM.
 *
 * <p>Spark gives each Connect session a class loader of its own, and Java lets a library belong to
 * only one. So the first to load it leaves an idle thread behind, by whose name the others find it.
 * That thread also keeps the library from being unloaded while its own threads run.
 */
final class Library {
  private static volatile boolean isLoaded;

  private Library() {}

  /** Answers a question of request.rs, whose fields are these names and JSON values in turn. */
  static String[] ask(String question, String... fields) {
    load();
    return Native.ask(Json.object(question, Json.object(fields)));
  }

  static void load() {
    if (isLoaded) {
      return;
    }
    String file = System.mapLibraryName("rowstamp_jni");
    URL packed = Library.class.getResource("/rowstamp/native/" + platform() + "/" + file);
    if (packed == null) {
      throw new IllegalStateException(
          "rowstamp's jar has no native library for "
              + platform()
              + ", where this JVM runs. Use the jar of a released wheel, which has every"
              + " platform's, or build rowstamp on this platform. PySpark can also do without the"
              + " jar: set ROWSTAMP_SPARK=python");
    }
    try {
      URLConnection connection = packed.openConnection();
      connection.setUseCaches(false);
      try (InputStream bytes = connection.getInputStream()) {
        long checksum = ((JarURLConnection) connection).getJarEntry().getCrc();
        // Interned text is one object for every class loader.
        String keeper = ("rowstamp-library-" + Long.toHexString(checksum)).intern();
        synchronized (keeper) {
          if (!isLoaded && !borrow(keeper)) {
            unpack(bytes, file);
            keep(keeper);
          }
          isLoaded = true;
        }
      }
    } catch (IOException | ReflectiveOperationException | UnsatisfiedLinkError cause) {
      throw new IllegalStateException(
          "rowstamp cannot load its native library: "
              + cause
              + ". It unpacks it into java.io.tmpdir, which must allow programs to run, and it must"
              + " have been built on a system no newer than this one",
          cause);
    }
  }

  private static String platform() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).split(" ")[0];
    return system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
  }

  private static boolean borrow(String keeper) throws ReflectiveOperationException {
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().equals(keeper)) {
        Class<?> first = thread.getContextClassLoader().loadClass(Native.class.getName());
        Method serve = first.getDeclaredMethod("serve", Class.class);
        serve.setAccessible(true);
        serve.invoke(null, Native.class);
        return true;
      }
    }
    return false;
  }

  private static void unpack(InputStream bytes, String file) throws IOException {
    Path folder = Files.createTempDirectory("rowstamp");
    Path library = folder.resolve(file);
    try {
      Files.copy(bytes, library, StandardCopyOption.REPLACE_EXISTING);
      System.load(library.toAbsolutePath().toString());
    } finally {
      // Windows keeps a loaded library's file.
      library.toFile().delete();
      folder.toFile().delete();
    }
    Native.serve(Native.class);
  }

  private static void keep(String name) {
    Thread keeper =
        new Thread(
            () -> {
              while (true) {
                LockSupport.park();
                Thread.interrupted();
              }
            },
            name);
    keeper.setContextClassLoader(Library.class.getClassLoader());
    keeper.setDaemon(true);
    keeper.start();
    Runtime.getRuntime().addShutdownHook(new Thread(Native::releaseWorkers));
  }
}
