package dev.ratelimit.engine;

/** Tells the meters, the top keys and the event listeners of decisions. Nothing here blocks. */
final class Reporter {

  private final EngineListener listener;
  private final TopKeys topKeys;
  private final KeyNews news;

  Reporter(EngineListener listener, TopKeys topKeys, KeyNews news) {
    this.listener = listener;
    this.topKeys = topKeys;
    this.news = news;
  }

  void decided(Charge charge, boolean allowed, Source source) {
    charge.policy().count(allowed);
    charge.allowance().meter(allowed, source, listener).run();
    topKeys.count(charge, allowed);
  }

  /** Counts a refusal that the key has brought on itself, unlike one for want of the store. */
  void limited(Charge charge, Source source) {
    decided(charge, false, source);
    if (!charge.policy().isShadow()) {
      news.refused(charge);
    }
  }

  void banned(Charge charge, long micros) {
    if (!charge.policy().isShadow()) {
      news.banned(charge, micros);
    }
  }

  void answered(Answer answer) {
    if (answer.charge().allowance().hasQuota() && !answer.charge().policy().isShadow()) {
      news.watchQuotas(answer);
    }
  }
}
