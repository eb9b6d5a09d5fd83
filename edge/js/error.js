/** @import { ErrorDetails } from "./index.js" */

export class TolmachError extends Error {
  name = "TolmachError";
  code;

  /**
   * @param {ErrorDetails} details
   * @param {ErrorOptions} [options]
   */
  constructor({ code, message, ...details }, options) {
    super(message, options);
    this.code = code;
    Object.assign(this, details);
  }
}
