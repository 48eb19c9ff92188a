import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Small files through which requests reach the workers and results return, outside timed spans. */
record Notes(String folder) implements Serializable {
  void put(String name, Object value) {
    try {
      Path draft = Files.writeString(Path.of(folder, name + ".draft"), value.toString());
      Files.move(draft, Path.of(folder, name), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** Removes the note. Null if there is none. */
  String take(String name) {
    Path note = Path.of(folder, name);
    if (!Files.exists(note)) return null;
    try {
      String value = Files.readString(note);
      Files.delete(note);
      return value;
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  String await(String name) throws InterruptedException {
    String value;
    while ((value = take(name)) == null) Thread.sleep(50);
    return value;
  }
}
