import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { output, scratchFolder } from './processes.ts';

/** A folder with a self-signed `tls.crt` for 127.0.0.1, its `tls.key`, and the certificate again as `ca.crt`. */
export async function certificateFolder(days = 30) {
  const cwd = scratchFolder();
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', 'tls.key'];
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  await output('openssl', ['req', '-x509', ...key, ...subject, '-days', String(days), '-out', 'tls.crt'], {
    cwd,
  });
  copyFileSync(join(cwd, 'tls.crt'), join(cwd, 'ca.crt'));
  return cwd;
}
