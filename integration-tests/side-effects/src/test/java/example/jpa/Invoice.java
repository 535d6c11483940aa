package example.jpa;

/** Mapped in XML, so it has no annotation that names its store. */
public class Invoice {
  Long id;
}
