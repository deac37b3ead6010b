// Shifts a number up until its top bit is set, and lowers its exponent to match. Zero stays zero. It takes a cycle for
// each power of two that it tries, and one more.
module weft_normalise #(
    parameter WIDTH = 8,
    parameter X = 8
) (
    input  wire             clock,
    input  wire [WIDTH-1:0] in,
    input  wire [X-1:0]     in_exponent,
    output reg  [WIDTH-1:0] out,
    output reg  [X-1:0]     out_exponent
);
  localparam STEPS = $clog2(WIDTH);

  wire [WIDTH-1:0] values[0:STEPS];
  wire [STEPS-1:0] climbs[0:STEPS];
  assign values[0] = in;
  assign climbs[0] = 0;

  genvar k;
  generate
    for (k = 0; k < STEPS; k = k + 1) begin : step
      localparam PLACES = 1 << (STEPS - 1 - k);
      wire             is_low = values[k][WIDTH-1-:PLACES] == 0;
      reg  [WIDTH-1:0] value;
      reg  [STEPS-1:0] climb;
      always @(posedge clock) begin
        value <= is_low ? values[k] << PLACES : values[k];
        climb <= climbs[k] << 1 | {{STEPS - 1{1'b0}}, is_low};
      end
      assign values[k+1] = value;
      assign climbs[k+1] = climb;
    end
  endgenerate

  wire [X-1:0] exponent;
  weft_delay #(.WIDTH(X), .DEPTH(STEPS)) beside (.clock(clock), .in(in_exponent), .out(exponent));
  always @(posedge clock) {out, out_exponent} <= {values[STEPS], exponent - {{X - STEPS{1'b0}}, climbs[STEPS]}};
endmodule
