// Unsigned {high, low} / divisor, one bit a cycle, in STEPS cycles. `high` must be less than the divisor.
module weft_long_division #(
    parameter WIDTH = 8,
    parameter STEPS = 8
) (
    input  wire             clock,
    input  wire [WIDTH-1:0] high,
    input  wire [STEPS-1:0] low,
    input  wire [WIDTH-1:0] divisor,
    output wire [STEPS-1:0] quotient,
    output wire [WIDTH-1:0] remainder
);
  wire [WIDTH-1:0] rests[0:STEPS];
  wire [STEPS-1:0] bits[0:STEPS];  // The dividend's leave at the top, as the quotient's come in at the bottom.
  wire [WIDTH-1:0] divisors[0:STEPS];

  assign rests[0] = high;
  assign bits[0] = low;
  assign divisors[0] = divisor;

  genvar k;
  generate
    for (k = 0; k < STEPS; k = k + 1) begin : step
      wire [WIDTH:0]   brought = {rests[k], bits[k][STEPS-1]};
      wire [WIDTH:0]   trial = brought - {1'b0, divisors[k]};
      reg  [WIDTH-1:0] next_rest, next_divisor;
      reg  [STEPS-1:0] next_bits;
      always @(posedge clock) begin
        next_rest <= trial[WIDTH] ? brought[WIDTH-1:0] : trial[WIDTH-1:0];
        next_bits <= {bits[k][STEPS-2:0], !trial[WIDTH]};
        next_divisor <= divisors[k];
      end
      assign rests[k+1] = next_rest;
      assign bits[k+1] = next_bits;
      assign divisors[k+1] = next_divisor;
    end
  endgenerate

  assign quotient  = bits[STEPS];
  assign remainder = rests[STEPS];
endmodule
