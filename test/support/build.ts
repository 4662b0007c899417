import { execFileSync } from 'node:child_process';

/** Tests run the built command, as users do. */
export default function build() {
  execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
}
