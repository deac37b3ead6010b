// Keeps a pipeline with loops full. SLOTS elements take turns, one pass each cycle, so what an element carries has
// SLOTS cycles to come round. Elements leave in the order in which they came: one that is done early goes on making
// passes, which change nothing.
module weft_ring #(
    parameter SLOTS = 2
) (
    input  wire clock,
    input  wire reset,
    input  wire is_offered,  // A new element waits.
    input  wire again,       // The element whose pass began SLOTS cycles ago needs another.
    output wire leaves,      // That pass was its last.
    output wire is_free      // This cycle's pass may be a new element's.
);
  localparam BITS = $clog2(SLOTS);

  reg  [SLOTS-1:0] is_taken;
  reg  [BITS-1:0]  oldest, newest;
  wire [BITS-1:0]  number;

  assign leaves  = is_taken[SLOTS-1] && !again && number == oldest;
  assign is_free = !is_taken[SLOTS-1] || leaves;

  weft_delay #(.WIDTH(BITS), .DEPTH(SLOTS)) numbers (
      .clock(clock), .in(is_free ? newest : number), .out(number));

  always @(posedge clock) begin
    if (reset) begin
      is_taken <= 0;
      oldest <= 0;
      newest <= 0;
    end else begin
      is_taken <= {is_taken[SLOTS-2:0], !is_free || is_offered};
      if (leaves) oldest <= oldest + 1'b1;
      if (is_free && is_offered) newest <= newest + 1'b1;
    end
  end
endmodule
