package dev.ratelimit.engine.request;

import dev.ratelimit.policy.Charge;

/**
 * A charge that an annotation asks for.
 *
 * @param statesCost whether the annotation states a cost. If it does not, any earlier charge of the
 *     request to the same policy covers it.
 * @param oncePerRequest whether it is the caller's plan, which a request pays once however many
 *     annotated methods it calls
 */
public record MethodCharge(Charge charge, boolean statesCost, boolean oncePerRequest) {}
