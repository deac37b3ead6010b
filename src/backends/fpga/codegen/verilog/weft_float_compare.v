// Whether a and b stand in one of the chosen relations, in 1 cycle. The zeros are equal, and a NaN is unordered.
module weft_float_compare #(
    parameter E = 8,
    parameter M = 23,
    parameter [3:0] RELATIONS = 4'b1000  // Less, equal, greater, unordered.
) (
    input  wire         clock,
    input  wire         enable,
    input  wire [E+M:0] a,
    input  wire [E+M:0] b,
    output reg          y
);
  localparam [E+M-1:0] INFINITY = {{E{1'b1}}, {M{1'b0}}};

  wire [E+M-1:0] a_size = a[E+M-1:0];
  wire [E+M-1:0] b_size = b[E+M-1:0];
  wire           is_unordered = a_size > INFINITY || b_size > INFINITY;
  wire           is_equal = a == b || (a_size == 0 && b_size == 0);
  wire           is_less = a[E+M] != b[E+M] ? a[E+M] : (a_size < b_size) != a[E+M];

  always @(posedge clock) begin
    if (enable) y <= is_unordered ? RELATIONS[0] : is_equal ? RELATIONS[2] : is_less ? RELATIONS[3] : RELATIONS[1];
  end
endmodule
