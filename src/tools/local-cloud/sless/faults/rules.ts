import type { SlessDialect } from "../../dialects/sless";
import type { FaultRow, Intercept, SeenRequest } from "../../faults/types";
import type { Address } from "../objects";

export const api = "sless";
export const always = Infinity;

export const MANAGEMENT = /^\/v1\//;
export const CREATE = /^\/v1\/namespaces\/[^/]+\/[^/]+$/;
export const UPLOAD = /^\/v1\/.*\/upload$/;
export const CALL = /^\/fn\//;

/** A fault that only changes the dialect. */
export const row = (id: string, description: string, sless: Partial<SlessDialect>): FaultRow => ({
  id,
  description,
  dialect: { sless },
});

export const addressOf = ({ facts }: SeenRequest): Address => facts as unknown as Address;

/** The first call that reaches running pods, so that a fault of timing also strikes a slow client. */
export const firstCall = (reply: Intercept["reply"], afterEffect = false): Intercept => ({
  api,
  path: CALL,
  when: ({ facts }) => facts.serving === true,
  afterEffect,
  reply,
});
