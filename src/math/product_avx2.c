#include "math/product_precisions.h"

void product_avx2(const Product *product, bool single) {
    run_product(product, single);
}
