// Takes a core's stream, an element in each cycle, where the order of the arithmetic does not matter. It keeps the sum
// or the unsigned maximum of the values since the last element that had its flag set.
module weft_scanner #(
    parameter BITS = 8
) (
    input  wire             clock,
    input  wire             start,
    input  wire             takes_maximum,
    input  wire             scans,     // Every total is written, and not only those at a flag.
    input  wire             compacts,  // The flagged values are written, one after the other.
    input  wire [BITS+64:0] in,        // {flag, address, value}
    input  wire             in_valid,
    output reg  [BITS+64:0] write,
    output wire             is_busy
);
  reg [63:0]     value, total;
  reg [BITS-1:0] address, late_address, kept;
  reg            is_valid, flag, is_fresh, writes;

  assign is_busy = is_valid || writes;
  always @(posedge clock) begin
    {is_valid, flag, address, value} <= {in_valid, in};

    writes <= is_valid && (flag || scans);
    late_address <= address + kept;
    if (is_valid) begin
      total <= is_fresh || compacts ? value : !takes_maximum ? total + value : total < value ? value : total;
      is_fresh <= flag;
      if (flag && compacts) kept <= kept + 1'b1;
    end
    if (start) {is_fresh, kept} <= {1'b1, {BITS{1'b0}}};

    write <= writes ? {1'b1, late_address, total} : 0;
  end
endmodule
