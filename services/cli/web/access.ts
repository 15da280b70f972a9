// Who may call the console. A TCP port does not know its caller, so a secret has to.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { type Clock, systemClock } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";

export interface Access {
  /** For the printed link. It lasts as long as the process. */
  token: string;
  /** For a browser's command line, which every process can read. There is one code at a time. */
  newCode(): string;
  /** Gives a token for the code, once. A second use means that someone else knows it, and revokes that token. */
  redeem(code: string): string | undefined;
  /** For a valid token, a signal that aborts when it is revoked. */
  grantOf(token: string): AbortSignal | undefined;
}

interface Grant {
  token: string;
  revoked: AbortController;
}

function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

function newGrant(): Grant {
  return { token: newSecret(), revoked: new AbortController() };
}

function isSame(given: string, secret: string): boolean {
  const givenBytes = Buffer.from(given);
  return givenBytes.length === secret.length && timingSafeEqual(givenBytes, Buffer.from(secret));
}

export function createAccess(onRevoke: () => void, clock: Clock = systemClock): Access {
  const ofLink = newGrant();
  let code: { secret: string; expiresAtMs: number; grant?: Grant } | undefined;

  return {
    token: ofLink.token,

    newCode(): string {
      code = { secret: newSecret(), expiresAtMs: clock.monotonicMs() + limits.consoleCodeMs };
      return code.secret;
    },

    redeem(given: string): string | undefined {
      if (code === undefined || !isSame(given, code.secret)) return undefined;
      if (code.grant !== undefined) {
        code.grant.revoked.abort();
        code = undefined;
        onRevoke();
        return undefined;
      }
      if (clock.monotonicMs() > code.expiresAtMs) return undefined;
      code.grant = newGrant();
      return code.grant.token;
    },

    grantOf(given: string): AbortSignal | undefined {
      return [ofLink, code?.grant].find((grant) => grant && isSame(given, grant.token))?.revoked.signal;
    },
  };
}
