// The number nearest to the integer a, in 5 cycles.
module weft_integer_to_float #(
    parameter E = 8,
    parameter M = 23,
    parameter WIDTH = 32,
    parameter [0:0] SIGNED = 1
) (
    input  wire             clock,
    input  wire             enable,
    input  wire [WIDTH-1:0] a,
    output wire [E+M:0]     y
);
  localparam integer EXPONENT = (1 << (E - 1)) - 1 + WIDTH - 1;

  wire             is_negative = SIGNED && a[WIDTH-1];
  reg              sign;
  reg  [WIDTH-1:0] magnitude;
  always @(posedge clock) if (enable) {sign, magnitude} <= {is_negative, is_negative ? -a : a};

  weft_pack #(.E(E), .M(M), .WIDTH(WIDTH)) pack (
      .clock(clock), .enable(enable), .sign(sign), .exponent(EXPONENT[E+2:0]), .magnitude(magnitude),
      .is_infinite(1'b0), .is_nan(1'b0), .y(y));
endmodule
