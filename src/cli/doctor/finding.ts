export type Finding =
  | { readonly check: string; readonly status: 'ok' | 'note'; readonly message: string }
  | { readonly check: string; readonly status: 'problem'; readonly message: string; readonly fix: string };

export const ok = (check: string, message: string): Finding => ({ check, status: 'ok', message });
export const note = (check: string, message: string): Finding => ({ check, status: 'note', message });
export const problem = (check: string, message: string, fix: string): Finding => ({
  check,
  status: 'problem',
  message,
  fix,
});
