package dev.bellows.advice;

import dev.bellows.report.Trap;
import dev.bellows.rewrite.AdviceName;

/** What the traps have in common. */
abstract class NamedTrap implements Trap {
  private final AdviceName name;

  NamedTrap(AdviceName name) {
    this.name = name;
  }

  @Override
  public final AdviceName name() {
    return name;
  }
}
