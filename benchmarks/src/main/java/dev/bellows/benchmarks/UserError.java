package dev.bellows.benchmarks;

/** A mistake in what the user asked for; the message is all that they need to see. */
public final class UserError extends RuntimeException {
  public UserError(String message) {
    super(message);
  }
}
