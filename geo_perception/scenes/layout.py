"""Column layout of the float32 arrays that describe a scene to the ray caster."""

BOX, ELLIPSOID, CYLINDER = 0, 1, 2

# One primitive. Columns 0..2 are its centre in the world (z up, rig centre at the origin, metres).
BOUND = 3  # radius of the bounding sphere
ROTATION = 4  # 9: world to local
HALF = 13  # 3: half sizes
KIND = 16
COLOUR = 17  # 3: linear albedo
LAYER1 = 20  # 3: texture, repeats per metre, contrast
LAYER2 = 23  # 3: the same, multiplied on top
SHIFT = 26  # 2: texture offset
GLOSS = 28  # 2: strength and sharpness of highlights
MIRROR = 30  # 2: strength and roughness of reflections
EMISSION = 32
EDGE = 33  # darkening towards a face's edges, a stand-in for ambient occlusion
CUT = 34  # 3: texture, repeats per metre, threshold (0: solid)

# One world.
AMBIENT = 0  # 6: colour, directional bias
KEY = 6  # 7: position, colour and fall-off of the lamp that casts shadows
FILL = 13  # 7: the same for the lamp that casts none
SOFT = 20  # lamp size
WAVE = 21  # 7: two wave vectors and an amplitude, for slow changes of the ambient light
SKY = 28  # 6: colour, cloud texture, scale and cover
