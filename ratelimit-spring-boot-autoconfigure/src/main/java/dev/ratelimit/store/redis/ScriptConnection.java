package dev.ratelimit.store.redis;

import java.util.concurrent.CompletableFuture;

/** A connection of the limiter's own, which sends each call at most once. */
interface ScriptConnection {

  /** Opens connections; may block. */
  interface Source {
    ScriptConnection connect();

    default void close() {}
  }

  /** Runs the script by its digest, without blocking. */
  CompletableFuture<byte[]> evalSha(byte[][] keysAndArgument);

  /** Runs the script by its text, which makes Redis remember it, without blocking. */
  CompletableFuture<byte[]> eval(byte[][] keysAndArgument);

  boolean isOpen();

  /** May block. */
  void close();
}
