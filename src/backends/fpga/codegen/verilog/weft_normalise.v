// Shifts a number up until its top bit is set, and lowers its exponent to match, in 2 cycles. Zero stays zero.
module weft_normalise #(
    parameter WIDTH = 8,
    parameter X = 8
) (
    input  wire             clock,
    input  wire             enable,
    input  wire [WIDTH-1:0] in,
    input  wire [X-1:0]     in_exponent,
    output reg  [WIDTH-1:0] out,
    output reg  [X-1:0]     out_exponent
);
  localparam STEPS = $clog2(WIDTH);

  // Tries each power of two, from 2^most down to 2^least. Gives the exponent and the number.
  function [X+WIDTH-1:0] raised(input [X-1:0] scale, input [WIDTH-1:0] value, input integer most, input integer least);
    integer k;
    reg [WIDTH-1:0] shifted;
    reg [X-1:0]     climb;
    begin
      shifted = value;
      climb = 0;
      for (k = STEPS - 1; k >= 0; k = k - 1) begin
        if (k <= most && k >= least && shifted >> (WIDTH - (1 << k)) == 0) begin
          shifted = shifted << (1 << k);
          climb[k] = 1'b1;
        end
      end
      raised = {scale - climb, shifted};
    end
  endfunction

  reg [WIDTH-1:0] coarse;
  reg [X-1:0]     coarse_exponent;
  always @(posedge clock) begin
    if (enable) begin
      {coarse_exponent, coarse} <= raised(in_exponent, in, STEPS - 1, 3);
      {out_exponent, out} <= raised(coarse_exponent, coarse, 2, 0);
    end
  end
endmodule
