# Hashes, regular expressions and sorting, for the Perl interpreter.
my $total = 0;
for my $round (1 .. $ARGV[0]) {
    my %seen;
    my $text = join " ", map { sprintf "w%x", ($_ * 7919 + $round) % 4093 } 1 .. 5000;
    $seen{$1}++ while $text =~ /(\w+)/g;
    $total += length join "", sort { $seen{$a} <=> $seen{$b} or $a cmp $b } keys %seen;
}
print "$total\n";
