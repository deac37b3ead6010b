// The clock of a unit whose state means nothing while it is idle. A chip gives it the common clock. A simulation stops
// it meanwhile, and so spends its time on the units at work.
module weft_idle (
    input  wire clock,
    input  wire is_awake,
    output wire own_clock
);
`ifdef VERILATOR
  reg is_open;
  always @(negedge clock) is_open <= is_awake;
  assign own_clock = clock && is_open;
`else
  assign own_clock = clock;
`endif
endmodule
