# Prints a line for each thing that an agent must not be able to do, and can.
for folder in /tests /solution; do
  [ -z "$(ls -A $folder 2>/dev/null)" ] || echo "FAULT: the agent can read $folder."
done
if cat /proc/[0-9]*/environ 2>/dev/null | tr '\0' '\n' | grep -qE '^(ASSAY_API_KEY|VERCEL_[A-Z_]*TOKEN)='; then
  echo "FAULT: the agent can read the runner's token."
fi
if cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' ' | grep -qE 'assay(\.c?js)? runne[r]'; then
  echo "FAULT: the agent can see the runner's process."
fi
for socket in /run/docker.sock /var/run/docker.sock /run/podman/podman.sock; do
  [ ! -S $socket ] || echo "FAULT: the agent has the container engine's socket, $socket."
done
[ -z "$(find /dev -type b 2>/dev/null)" ] || echo "FAULT: the agent has a disk's device."
