/** The engine's one shared copy of a string, as it keeps for property names. Two such copies compare by address. */
export function intern(text: string): string {
  return Object.keys({ [text]: true })[0] as string;
}
