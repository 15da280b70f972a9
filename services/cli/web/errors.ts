import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";
import { messageOf, reasonOf, refusal } from "../../shared/base/errors.js";
import { isServiceLost } from "../../shared/base/retry.js";

/** What the page is told of a failure. It is a new error, since the service's own carries the headers of its response. */
function errorForPage(error: unknown): ConnectError {
  const reason = reasonOf(error);
  const message = messageOf(error);
  if (reason !== undefined) return refusal(reason, message);
  if (isServiceLost(error))
    return new ConnectError(`the service does not answer: ${message}`, Code.Unavailable);
  // Connect would hide the words of a plain error, such as git's, and they are meant for the user.
  return new ConnectError(message, error instanceof ConnectError ? error.code : Code.FailedPrecondition);
}

export const pageErrors: Interceptor = (next) => async (request) => {
  try {
    const response = await next(request);
    return response.stream ? { ...response, message: withPageErrors(response.message) } : response;
  } catch (error) {
    throw errorForPage(error);
  }
};

async function* withPageErrors<T>(messages: AsyncIterable<T>): AsyncGenerator<T> {
  try {
    yield* messages;
  } catch (error) {
    throw errorForPage(error);
  }
}
