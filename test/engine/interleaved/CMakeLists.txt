weir_test(engine-interleaved ENGINE_ONLY PACKAGES ck LIBRARIES weir-shaken)
