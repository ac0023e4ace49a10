# A sandbox's first process: it carries out the runner's orders, which ../../sandbox.ts gives.
# It is Perl because that starts in a millisecond and can make any system call. It loads no module, and runs no program
# while it has privileges, so nothing that a sandbox does to its own files can reach it.
use v5.26;

require "/.assay/init/$_.pl" for qw(kernel wire streams namespaces commands network put opened layers walk usage watch);

our (%ORDERS, %READERS, %WRITERS, $COMMON_MOUNTS);

my $unbooted = "The sandbox has not booted.\n";

sub obey {
  my ($name, $id, @args) = @_;
  my @answer = eval {
    # Until it has booted, this process may still be on the host's network.
    $COMMON_MOUNTS or $name eq "boot" or $name eq "quit" or die $unbooted;
    $ORDERS{$name}->($id, @args);
  };
  # The runner may hear of a later order's failure first.
  $unbooted = $@ if $@ && $name eq "boot";
  if ($@) { tell_runner("failed", $id, $@) }
  elsif ($id =~ /^\?/) { tell_runner("answer", $id, @answer) }
}

# The kernel kills every other process when the first one exits.
$ORDERS{quit} = sub { call("exit_group", 0) };

for (;;) {
  while (my @order = next_order()) { obey(@order) }
  flush_awaited();
  next if has_order();
  my ($readable, $writable) = ("", "");
  vec($readable, $_, 1) = 1 for 0, keys %READERS;
  vec($writable, $_, 1) = 1 for keys %WRITERS;
  next if select($readable, $writable, undef, undef) < 0;
  # A handler may close another's descriptor, so each is looked up afresh.
  vec($writable, $_, 1) and $WRITERS{$_} and $WRITERS{$_}->() for my @writing = keys %WRITERS;
  vec($readable, $_, 1) and $READERS{$_} and $READERS{$_}->() for my @reading = keys %READERS;
  read_wire() if vec($readable, 0, 1);
}
