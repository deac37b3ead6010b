<!-- 4,096 bodies, in unequal shares between a hand-written module and one that Weft makes of a graph.
     mpirun -n 2 weft cluster nbody.xml bodies.csv -o moved.csv
     The graph also runs with pe="gpu". With all sizes 0, any number of bodies will do. -->
<application name="nbody" steps="10" dt="0.001" softening="0.01">
  <module id="0" name="./control" type="io" pe="cpu"/>
  <module id="1" name="./pull" type="compute" pe="cpu"/>
  <module id="2" name="./pull.json" type="compute" pe="cpu"/>
  <group id="0" ofst="0" size="2048">
    <worker module="0" ofst="0" size="0"/>
    <worker module="1" ofst="0" size="512"/>
    <worker module="2" ofst="512" size="1536"/>
  </group>
  <group id="1" ofst="2048" size="2048">
    <worker module="0" ofst="0" size="0"/>
    <worker module="1" ofst="2048" size="512"/>
    <worker module="2" ofst="2560" size="1536"/>
  </group>
</application>
