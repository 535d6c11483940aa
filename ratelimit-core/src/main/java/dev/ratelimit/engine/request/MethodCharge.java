package dev.ratelimit.engine.request;

import dev.ratelimit.policy.Charge;

/**
 * A charge that an annotation asks for.
 *
 * @param statesCost whether the annotation states a cost; if not, it is content with whatever the
 *     request has paid the same policy
 * @param oncePerRequest whether it is the caller's plan, which a request pays once however many
 *     annotated methods it calls
 */
public record MethodCharge(Charge charge, boolean statesCost, boolean oncePerRequest) {}
