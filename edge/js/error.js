/** @import { ErrorDetails } from "./index.js" */

export class TolmachError extends Error {
  name = "TolmachError";

  /**
   * @param {ErrorDetails} details
   * @param {ErrorOptions} [options]
   */
  constructor({ message, ...details }, options) {
    super(message, options);
    Object.assign(this, details);
  }
}
