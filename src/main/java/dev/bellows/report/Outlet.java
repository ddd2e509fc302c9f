package dev.bellows.report;

/** A place where reports are shown. It is called on one thread, with text already redacted. */
public interface Outlet {
  void show(QueryReport query);

  /** Advice comes again under the same id each time that its cost grows. */
  void show(Advice advice, boolean isNew);
}
